import json

import pytest
from playwright.sync_api import expect

from tests.api.test_n8n import FILE as N8N_FILE
from tests.canvases import START, call, canvas, end, loan
from tests.conftest import ROOT
from tests.console.browsing import PHONE, assert_accessible, screenshot

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def names(page, label="Workflows"):
    return page.get_by_role("list", name=label).get_by_role("link")


def choose(page, workflow, item):
    page.get_by_role("button", name=f"Actions for {workflow}").click()
    page.get_by_role("menuitem", name=item).click()


def test_workflows_are_found_by_name_by_meaning_and_by_tag(page, api):
    for name in ("code-review", "expense-approval", "fever-triage"):
        api.ok("POST", "/imports", (ROOT / f"examples/{name}.yaml").read_bytes())
    api.ok("POST", api.create(loan() | {"name": MARKUP, "tags": ["odd one"]}) + "/publish", {"version": 1})
    api.await_index()
    page.goto("")
    expect(names(page)).to_have_count(4)
    assert_accessible(page)
    screenshot(page, "library")

    page.get_by_role("button", name="odd one").click()
    expect(names(page)).to_have_text([MARKUP])
    page.get_by_role("button", name="odd one").click()
    page.get_by_role("searchbox").fill("EXPENSE")
    expect(names(page)).to_have_text(["Expense approval"])
    page.get_by_role("searchbox").fill("a sick child with a high temperature")
    expect(names(page, "Close in meaning").first).to_have_text("Fever triage")
    screenshot(page, "search")

    names(page, "Close in meaning").first.click()
    expect(page.get_by_role("heading", name="Fever triage", level=1)).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("a sick child with a high temperature")


def test_dropped_files_are_imported_callees_first_with_their_losses_shown(page, api):
    api.ok("PUT", "/workflows/callee", canvas([START, end()]))  # so that the dropped one gets another id
    caller = {"workflow_id": "caller"} | canvas([START, call("ask", "callee"), end()])
    callee = {"workflow_id": "callee", "name": "Dropped callee"} | canvas([START, end("finish")])
    files = {"caller.json": caller, "billing.json": N8N_FILE, "callee.json": callee}
    page.goto("")
    expect(names(page)).to_have_count(1)
    page.evaluate(DROP, {"broken.json": '{"nodes": ['} | {name: json.dumps(f) for name, f in files.items()})

    expect(page.get_by_text("Imported 3 of 4 files.")).to_be_visible()
    expect(page.get_by_role("listitem", name="broken.json")).to_contain_text("line 1")
    expect(page.get_by_role("listitem", name="callee.json")).to_contain_text("Nothing lost")
    losses = page.get_by_role("listitem", name="billing.json").get_by_role("listitem")
    expect(losses).to_have_count(3)
    expect(losses.nth(1)).to_contain_text("Gone")
    assert_accessible(page)
    screenshot(page, "import")

    (dropped,) = api.ok("GET", "/workflows", params={"q": "Dropped"})["items"]
    assert dropped["workflow_id"] in json.dumps(api.ok("GET", "/workflows/caller")["canvas"]["nodes"][1])
    assert dropped["workflow_id"] != "callee"
    page.get_by_role("button", name="Done").click()
    expect(names(page)).to_have_count(4)


def test_a_spreadsheet_goes_in_out_and_in_again(page, api, tmp_path):
    page.goto("")
    expect(page.get_by_text("No workflows yet")).to_be_visible()
    page.evaluate(DROP, {"Rates.csv": "Score,Rate,Fee\n700+,5.9%,0\nunder 700,8.9%,50\n"})
    expect(page.get_by_text("Decides Fee by 2 rules, hit policy unique.")).to_be_visible()
    page.get_by_role("button", name="Outputs and hit policy").click()
    page.get_by_label("Output columns").fill("Rate, Fee")
    page.get_by_label("Hit policy").select_option("first")
    assert_accessible(page)
    screenshot(page, "import-sheet")
    page.get_by_role("dialog").get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Decides Rate, Fee by 2 rules, hit policy first.")).to_be_visible()
    page.get_by_role("button", name="Done").click()

    choose(page, "Rates", "Export")
    page.get_by_text("CSV", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    (edited := tmp_path / "edited.csv").write_bytes(
        download.value.path().read_bytes().replace(b",50", b",75")
    )
    choose(page, "Rates", "Import a version")
    page.get_by_label("File", exact=True).set_input_files(edited)
    page.get_by_role("dialog").get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported as version 3.")).to_be_visible()
    (workflow,) = api.ok("GET", "/workflows")["items"]
    run = api.ok("POST", f"/workflows/{workflow['workflow_id']}/runs", {"inputs": {"Score": 600}})
    assert run["output"] == {"Rate": 0.089, "Fee": 75}


def test_a_workflow_is_tagged_exported_archived_and_brought_back(page, api):
    workflow = api.create(loan())
    page.goto("")
    choose(page, "Loan", "Name and tags")
    page.get_by_label("Tags", exact=True).fill("lending, risk,")
    screenshot(page, "details")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Actions for Loan")).to_be_focused()
    expect(page.get_by_role("group", name="Tags").get_by_role("button")).to_have_text(["lending 1", "risk 1"])

    choose(page, "Loan", "Export")
    screenshot(page, "export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    exported = json.loads(download.value.path().read_text())
    assert exported == api.ok("GET", f"{workflow}/export")
    assert (exported["name"], exported["tags"], len(exported["nodes"])) == ("Loan", ["lending", "risk"], 5)

    choose(page, "Loan", "Archive")
    expect(page.get_by_text("No workflows yet")).to_be_visible()
    screenshot(page, "empty")
    page.get_by_role("button", name="Archived", exact=True).click()
    choose(page, "Loan", "Unarchive")
    expect(page.get_by_text("Nothing is archived")).to_be_visible()
    assert api.ok("GET", workflow)["archived_at"] is None


def test_a_viewer_on_a_phone_is_offered_no_change(visitors, api):
    api.create(loan() | {"description": "long" * 80, "tags": ["wide" * 30]})
    page = visitors.open(api.ok("POST", "/keys", {"name": "reader", "role": "viewer"})["api_key"], **PHONE)
    page.goto("")
    page.get_by_role("button", name="Actions for Loan").tap()
    expect(page.get_by_role("menuitem")).to_have_text(["Import losses…", "Export…", "Copy ID"])
    expect(page.get_by_role("button", name="Import").or_(page.get_by_text("New workflow"))).to_have_count(0)
    assert page.locator(".page").evaluate("page => page.scrollWidth") == PHONE["viewport"]["width"]
