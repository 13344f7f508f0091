import pytest
from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot

pytestmark = pytest.mark.slow


def fill_in(page, opener, action, fields):
    page.get_by_role("button", name=opener).click()
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        control = dialog.get_by_label(label, exact=True)
        (control.select_option if label in {"Role", "Acts as"} else control.fill)(text)
    screenshot(page, opener)
    dialog.get_by_role("button", name=action, exact=True).click()


def test_users_and_keys_are_made_changed_and_ended(page, api, installation):
    page.goto("admin")
    fill_in(page, "Add user", "Add", {"Name": "Ada", "Role": "Viewer", "Password": "correct horse battery"})
    fill_in(page, "Change Ada", "Save", {"Role": "Editor"})
    expect(page.get_by_role("row", name="Ada")).to_contain_text("Editor")
    screenshot(page, "users")

    page.get_by_role("link", name="Keys").click()
    fill_in(page, "Make key", "Make", {"Name": "billing", "Role": "Admin", "Acts as": "Ada"})
    holder = installation.client(page.get_by_label("The new key").input_value())
    assert [holder.ok("GET", "/me")[field] for field in ("user", "role")] == ["Ada", "editor"]
    screenshot(page, "new-key")
    page.get_by_role("button", name="Done").click()
    fill_in(page, "Revoke billing", "Revoke", {})
    expect(page.get_by_role("row", name="billing")).to_contain_text("Revoked")
    holder.refused(401, "invalid_key", "GET", "/me")
    assert_accessible(page)
    screenshot(page, "keys")

    fill_in(page, "Revoke admin", "Revoke", {})
    expect(page.get_by_role("alert")).to_contain_text("This is the last key with these rights")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Revoke admin")).to_be_focused()

    page.get_by_role("link", name="Roles").click()
    expect(page.get_by_role("row", name="Editor").get_by_role("cell").nth(2)).to_have_text("1")
    screenshot(page, "roles")
    page.get_by_role("link", name="Users").click()
    fill_in(page, "Delete Ada", "Delete", {})
    expect(page.get_by_text("No users yet")).to_be_visible()
    assert api.ok("GET", "/users")["items"] == []


def test_secrets_and_models_are_stored_and_never_shown(page, api, outside):
    page.goto("admin/secrets")
    fill_in(page, "Add secret", "Add", {"Name": "BUREAU_TOKEN", "Value": "hush-hush"})
    expect(page.get_by_role("row", name="BUREAU_TOKEN")).to_contain_text("key:admin")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert "hush-hush" not in page.content()
    fill_in(page, "Change BUREAU_TOKEN", "Save", {"Hosts": "bureau.example, backup.example:8443"})
    expect(page.get_by_role("row", name="BUREAU_TOKEN")).to_contain_text("backup.example:8443")
    assert api.ok("GET", "/secrets")["items"][0]["hosts"] == ["bureau.example", "backup.example:8443"]
    screenshot(page, "secrets")
    fill_in(page, "Delete BUREAU_TOKEN", "Delete", {})
    expect(page.get_by_text("No secrets yet")).to_be_visible()

    page.get_by_role("link", name="Scrubs").click()
    fill_in(
        page, "Scrub a credential", "Scrub", {"Credential": "tk-0a1b2c3d4e5f", "Reason": "Pasted by mistake"}
    )
    expect(page.get_by_role("row", name="Pasted by mistake")).to_contain_text("key:admin")

    page.get_by_role("link", name="Models").click()
    settings = {"Name": "team/writer", "Base URL": outside.url, "API key": "hush", "Max retries": "0"}
    fill_in(page, "Add model", "Save", settings)
    expect(page.get_by_role("row", name="team/writer")).to_contain_text("Stored")
    (model,) = api.ok("GET", "/models")["items"]
    assert (model["name"], model["has_key"], model["max_retries"]) == ("team/writer", True, 0)
    screenshot(page, "models")

    page.get_by_role("button", name="Change team/writer").click()
    expect(page.get_by_label("Base URL")).to_have_value(model["base_url"])
    expect(page.get_by_text("Enter the key again")).to_be_visible()
    assert_accessible(page)
