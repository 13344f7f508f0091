from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot


def test_a_key_signs_in_and_the_page_that_was_asked_for_opens(visitors, api):
    page = visitors.open()
    page.goto("admin/keys")
    expect(page.get_by_role("heading", name="Sign in to Edgewise")).to_be_visible()
    assert_accessible(page)
    screenshot(page, "sign-in")
    page.get_by_role("button", name="API key").click()
    page.get_by_label("Key", exact=True).fill(api.key)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Admin")).to_be_visible()
