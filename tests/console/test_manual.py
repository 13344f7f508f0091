import pytest
from playwright.sync_api import expect

from tests.console.browsing import screenshot

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("built_manual")
def test_the_console_links_to_the_manual_whose_search_works_under_the_content_policy(page):
    page.goto("")
    page.get_by_role("button", name="Account").click()
    with page.expect_popup() as opened:
        page.get_by_role("menuitem", name="Manual").click()
    expect(opened.value.get_by_role("link", name="The tutorial")).to_be_visible()
    page.goto(opened.value.url)
    opened.value.close()
    page.get_by_role("textbox", name="Search").press_sequentially("canary")
    expect(page.get_by_role("search")).to_contain_text("A canary", timeout=90_000)
    page.get_by_role("search").get_by_role("heading", name="Shadows and canaries").first.click()
    expect(page.get_by_role("heading", name="Shadows and canaries", level=1)).to_be_visible()
    page.goto("/manual/tutorial.html#3-say-what-must-be-true-and-prove-it")
    screenshot(page, "manual")
