import json

import pytest
from playwright.sync_api import expect

from tests.canvases import START, canvas, fields
from tests.console.browsing import assert_accessible, screenshot
from tests.console.editing import Editor
from tests.console.test_library import choose
from tests.openapi.support import calling, document, gives, load

pytestmark = pytest.mark.slow

SERVER = "https://bureau.example"


def preview(page, described):
    file = {"name": "bureau.json", "mimeType": "application/json", "buffer": json.dumps(described).encode()}
    page.get_by_label("Document").set_input_files(file)
    page.get_by_role("button", name="Preview").press("Enter")


def test_a_document_is_previewed_imported_updated_and_removed(page, api):
    page.goto("apis")
    page.get_by_role("button", name="Import an API").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill("bureau")
    dialog.get_by_label("Secrets").fill("BUREAU_KEY")
    preview(page, {"swagger": "2.0"})
    expect(dialog.get_by_role("alert")).to_contain_text("Swagger 2.0")
    screenshot(page, "api-form")
    preview(page, document(SERVER, responses={"200": gives(fields(points="integer"))}))
    expect(dialog.get_by_role("row", name="bureau.call")).to_contain_text("Added")
    assert api.ok("GET", "/catalog/openapi")["items"] == []
    dialog.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("table", name="APIs")).to_contain_text("BUREAU_KEY")
    screenshot(page, "apis")

    api.ok("PUT", "/workflows/loan", calling("nodes.call.body.points"))
    page.get_by_role("button", name="Update bureau").click()
    preview(page, document(SERVER, responses={"200": gives(fields(score="integer"))}, callbacks={"a": {}}))
    expect(dialog.get_by_role("alert")).to_contain_text("loan: call has no output body.points")
    expect(dialog).to_contain_text("Its callbacks are not imported")
    assert_accessible(page)
    screenshot(page, "api-breaks")
    dialog.get_by_role("button", name="Import anyway").click()
    expect(dialog).to_be_hidden()
    assert not api.ok("POST", "/workflows/loan/validate", {})["valid"]

    page.get_by_role("button", name="Remove bureau").click()
    dialog.get_by_label("Even if that breaks drafts").check()
    dialog.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("No API has been imported")).to_be_visible()


def test_the_palette_shows_few_of_a_large_api_and_finds_any(page, api):
    paths = {f"/things/{n}": {"get": {"summary": f"Get thing {n}"}} for n in range(1000)}
    load(api, document(SERVER, root={"paths": paths}))
    editor = Editor(page, api, api.create(canvas([START])))
    things = page.get_by_role("button", name="Get thing")
    expect(things.first).to_be_attached()
    assert things.count() <= 30
    page.get_by_role("searchbox", name="Search node types").first.fill("thing 987")
    editor.button("Get thing 987").click()
    expect(editor.inspector).to_be_visible()
    screenshot(page, "api-node")


def test_a_token_address_is_given_and_a_workflows_own_document_is_exported(page, api):
    flows = {"clientCredentials": {"tokenUrl": "/token"}}
    root = {
        "security": [{"o": []}],
        "components": {"securitySchemes": {"o": {"type": "oauth2", "flows": flows}}},
    }
    page.goto("apis")
    page.get_by_role("button", name="Import an API").click()
    page.get_by_label("Name", exact=True).fill("bureau")
    page.get_by_label("Token address").fill("https://login.example/token")
    preview(page, document(SERVER, root=root))
    expect(page.get_by_role("dialog")).to_contain_text("login.example")

    api.ok("PUT", "/workflows/loan", canvas([START]) | {"name": "Loan"})
    api.ok("POST", "/workflows/loan/publish", {"version": 1})
    page.goto("")
    choose(page, "Loan", "Export")
    page.get_by_text("OpenAPI", exact=True).click()
    screenshot(page, "export-openapi")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert "/workflows/loan/runs" in json.loads(download.value.path().read_bytes())["paths"]
