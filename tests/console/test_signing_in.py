import re

import pytest
from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot

pytestmark = pytest.mark.slow

PASSWORD = "correct horse battery"


def sign_in(page, **fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Sign in").click()


def test_a_user_signs_in_at_the_page_that_was_asked_for_and_signs_out(visitors, api):
    api.ok("POST", "/users", {"name": "Zoë", "password": PASSWORD, "role": "viewer"})
    page = visitors.open()
    page.goto(f"admin/keys?tenant={api.ok('GET', '/me')['customer_id']}")
    sign_in(page, Name="Zoë", Password="not the password")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    assert_accessible(page)
    screenshot(page, "sign-in")

    sign_in(page, Password=PASSWORD)
    expect(page.get_by_text("This is for admins")).to_be_visible()
    expect(page.get_by_role("link", name="Admin")).to_have_count(0)
    assert page.evaluate("document.cookie") == ""

    page.get_by_role("button", name="Account: Zoë").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    page.get_by_role("button", name="Account: Zoë").click()
    screenshot(page, "account")
    page.get_by_role("menuitem", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in to Edgewise")).to_be_visible()
    expect(page.get_by_label("Tenant ID")).to_have_value(api.ok("GET", "/me")["customer_id"])
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_link_signs_in_once_and_leaves_the_address(visitors, installation, api):
    link = installation.command("console", EDGEWISE_API_KEY=api.key).stdout.strip()
    first, second = visitors.open(), visitors.open()
    first.goto(link)
    expect(first.get_by_role("heading", name="Library")).to_be_visible()
    assert first.url == f"{installation.url}/console/"
    second.goto(link)
    expect(second.get_by_text(re.compile("This link was used"))).to_be_visible()
    expect(second.get_by_role("heading", name="Sign in to Edgewise")).to_be_visible()


def test_a_login_that_ends_is_renewed_with_a_key_and_nothing_typed_is_lost(page, api):
    page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.2"})  # other tests' wrong keys do not count
    page.goto("")
    page.get_by_role("button", name="New workflow").click()
    page.get_by_label("Name", exact=True).fill("Half done")
    page.context.clear_cookies()
    page.get_by_role("button", name="Create").click()

    again = page.get_by_role("dialog", name="Sign in again")
    again.get_by_role("button", name="API key").click()
    sign_in(again, Key=api.key)
    expect(again).to_be_hidden()
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="Half done", level=1)).to_be_visible()
