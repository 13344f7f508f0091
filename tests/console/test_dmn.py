import pytest
from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot
from tests.console.editing import Editor
from tests.console.test_library import DROP, choose
from tests.formats.dmn import Model
from tests.formats.test_dmn import SERVED

pytestmark = pytest.mark.slow


def test_a_model_is_dropped_edited_run_and_downloaded(page, api):
    page.goto("")
    expect(page.get_by_text("No workflows yet")).to_be_visible()
    page.evaluate(DROP, {"bands.dmn": SERVED})
    expect(page.get_by_role("listitem", name="bands.dmn")).to_contain_text("Decision service Ask")
    assert_accessible(page)
    (model,) = api.ok("GET", "/workflows", params={"q": "Model"})["items"]
    workflow = f"/workflows/{model['workflow_id']}"

    editor = Editor(page, api, workflow)
    editor.open("Band")
    editor.inspector.get_by_role("button", name="Edit 2 rules").click()
    page.get_by_role("columnheader", name="then").dblclick()
    page.get_by_role("dialog", name="The column").get_by_label("Name").fill("band")
    editor.button("Done").click()
    page.get_by_role("dialog", name="Rules of").get_by_role("button", name="Close", exact=True).click()
    assert editor.save()["nodes"]["Band"]["config"]["dmn"]["name"] == "Band"
    editor.open("Later")
    editor.field("Logic").fill("Ask(Age + 20)")
    screenshot(page, "dmn")
    assert editor.save()["nodes"]["Later"]["config"]["logic"] == "Ask(Age + 20)"

    page.goto(f"./runs/{api.run(workflow, {'Age': 'old'})['id']}")
    step = page.get_by_role("list", name="Steps").get_by_role("button", name="Age").first
    if step.get_attribute("aria-expanded") == "false":
        step.click()
    expect(page.get_by_text('Became null: A number is needed, but this is "old".')).to_be_visible()

    page.goto("")
    choose(page, "Model", "Export")
    page.get_by_text("DMN", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert Model(download.value.path().read_bytes()).run({"Age": 1}) == {"Band": "minor", "Later": "adult"}
