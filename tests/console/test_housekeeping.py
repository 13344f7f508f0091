"""Copying and deleting workflows, reading an import's losses later, and changing a password."""

import pytest
from playwright.sync_api import expect

from tests.canvases import call, canvas, end, loan
from tests.console.browsing import assert_accessible, screenshot

pytestmark = pytest.mark.slow


def choose(page, menu, item):
    page.get_by_role("button", name=menu).click()
    page.get_by_role("menuitem", name=item).click()
    return page.get_by_role("dialog")


def test_a_workflow_is_duplicated_and_deleted_for_good(page, api):
    api.ok("PUT", "/workflows/fee", canvas([end()]) | {"name": "Fee"})
    api.create(canvas([call("sub", "fee"), end()]) | {"name": "Checkout"})
    page.goto(".")
    dialog = choose(page, "Actions for Fee", "Duplicate…")
    dialog.get_by_label("Name").fill("   ")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("blank")
    dialog.get_by_label("Name").fill(" Tariff ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Tariff")

    page.goto("./workflows/fee")
    choose(page, "Actions for Fee", "Delete for good…")
    expect(dialog).to_contain_text("will stop running: Checkout.")
    page.keyboard.type("Fe\n")
    expect(dialog).to_contain_text("That is not its name.")
    screenshot(page, "library-delete")
    assert_accessible(page)
    page.keyboard.type("e\n")
    expect(page.get_by_role("button", name="Actions for Tariff")).to_be_visible()
    assert sorted(each["name"] for each in api.ok("GET", "/workflows")["items"]) == ["Checkout", "Tariff"]


def test_the_losses_of_an_import_can_be_read_later(page, api):
    file = loan() | {"name": "Loans"}
    file["nodes"].append(call("sub", "no such workflow"))
    (loss,) = api.post("/imports", json=file).json()["losses"]
    page.goto(".")
    expect(choose(page, "Actions for Loans", "Import losses…")).to_contain_text(loss["message"])
    screenshot(page, "library-losses")
    assert_accessible(page)


def test_a_viewer_changes_their_own_password_and_other_logins_end(visitors, api):
    old, new = "a long pass phrase", "another long pass phrase"
    api.ok("POST", "/users", {"name": "analyst", "password": old, "role": "viewer"})
    login = {"name": "analyst", "customer_id": api.ok("GET", "/me")["customer_id"]}
    page, other = visitors.open(), visitors.open()
    for each in (page, other):
        assert each.request.post("/login", data=login | {"password": old}).ok
    page.goto(".")
    dialog = choose(page, "Account: analyst", "Change password…")
    for text, key in (("a guess", "Tab"), (new, "Tab"), (new, "Enter")):
        page.keyboard.type(text)
        page.keyboard.press(key)
    expect(dialog).to_contain_text("not your present password")
    screenshot(page, "password")
    assert_accessible(page)
    dialog.get_by_label("Present password").fill(old)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    assert [each.request.get("/me").status for each in (page, other)] == [200, 401]
    assert [other.request.post("/login", data=login | {"password": each}).status for each in (old, new)] == [
        401,
        200,
    ]
