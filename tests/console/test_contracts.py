import pytest
from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot
from tests.console.editing import Editor

pytestmark = pytest.mark.slow

APPLICANT = {"type": "object", "properties": {"age": {"type": "integer"}, "name": {"type": "string"}}}
INPUT = {"amount": {"type": "number"}, "applicant": APPLICANT, "note": {"type": "string"}}
FEES = {
    "contract": {
        "input": {"type": "object", "properties": INPUT, "required": ["amount"]},
        "state": {"type": "object", "properties": {"total": {"type": "number", "default": 0}}},
    },
    "nodes": [
        {"id": "start", "type": "start"},
        {
            "id": "fee",
            "type": "calculation",
            "config": {"operator": "multiply"},
            "inputs": {"operands": {"array": [{"path": "input.amount"}, {"value": 0.01}]}},
            "writes": {"state.total": {"path": "nodes.fee.result"}},
        },
        {"id": "done", "type": "end"},
    ],
    "edges": [{"source": "start", "target": "fee"}, {"source": "fee", "target": "done"}],
}


@pytest.fixture
def editor(page, api):
    return Editor(page, api, api.create(FEES))


def first_operand(canvas):
    return canvas["nodes"]["fee"]["inputs"]["operands"]["array"][0]


def test_each_projection_edits_its_part_of_the_contract(editor, page, api):
    editor.open("Input")
    editor.field("Name of field 1").fill("sum")
    editor.field("Starts at").select_option("start")
    canvas = editor.save()
    assert (first_operand(canvas), canvas["contract"]["entry"]) == ({"path": "input.sum"}, "start")

    editor.open("State")
    editor.button("Remove total").click()
    expect(editor.inspector).to_contain_text("Removing total breaks the bindings of fee")
    editor.button("Save").click()
    expect(page.get_by_role("alert").first).to_contain_text("These bindings would break")
    editor.button("Cancel").click()
    editor.button("Discard").click()
    editor.button("Details of total").click()
    editor.field("Reducer").select_option("Add")
    screenshot(page, "editor-state")

    editor.open("Output")
    editor.button("Add field").click()
    page.keyboard.type("fees")
    editor.field("Type of fees").select_option("Number")
    editor.pick("Fees", "total")
    editor.open("Outcomes")
    editor.field("Outcome 1").fill("charged")
    canvas = editor.save()
    assert canvas["contract"]["state"]["properties"]["total"]["reducer"] == "add"
    assert list(canvas["nodes"]) == ["start", "fee", "done"]
    run = api.run(editor.workflow, {"sum": 200})
    assert (run["outcome"], run["output"]) == ("charged", {"fees": 2})

    page.locator(".editor-status").click()
    latest = page.get_by_role("dialog").get_by_role("article").first
    expect(latest).to_contain_text("Edited the outcomes")
    expect(latest).to_contain_text("Version 5")
    latest.get_by_text("operations").click()
    expect(latest).to_contain_text("rename_outcome")
    screenshot(page, "editor-evidence")


def test_the_picker_groups_unfolds_and_sifts_by_type(editor, page):
    editor.open("fee")
    editor.button("Item 1: amount").click()
    choices = page.get_by_role("listbox")
    expect(choices.get_by_role("group")).to_contain_text(["Workflow input", "State", "Runtime context"])
    expect(choices).not_to_contain_text("input.note")
    expect(choices).not_to_contain_text("input.applicant.age")
    for key in ("ArrowDown", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(choices.get_by_role("option", selected=True)).to_contain_text("It may have no value")
    screenshot(page, "editor-picker")
    assert_accessible(page)
    page.keyboard.press("Enter")
    assert first_operand(editor.save()) == {"path": "input.applicant.age"}


def test_edits_outlast_a_failed_inventory_a_lost_reply_and_a_colleagues_save(editor, page, api):
    page.route("**/contract?*", lambda route: route.fulfill(status=502))
    editor.open("fee")
    expect(editor.inspector).to_contain_text("Choices are unavailable")
    editor.button("Item 1: input.amount").click()
    page.get_by_label("Path", exact=True).fill("input.applicant.age")
    editor.button("Use").click()

    page.route("**/edits", lambda route: (route.fetch(), route.abort()), times=1)
    editor.button("Save").click()
    editor.button("Try again").click()
    assert first_operand(editor.saved("Edited fee")) == {"path": "input.applicant.age"}
    assert api.ok("GET", editor.workflow)["version"] == 2

    editor.field("Operator").select_option("Add")
    theirs = {"label": "Charge", "config": {"operator": "multiply", "count_booleans": True}}
    api.ok(
        "POST",
        f"{editor.workflow}/edits",
        {"operations": [{"op": "update_node", "id": "fee", "set": theirs}]},
    )
    editor.button("Save").click()
    fee = editor.saved("Edited")["nodes"]["fee"]
    assert (fee["label"], fee["config"]) == ("Charge", {"operator": "add", "count_booleans": True})

    api.ok(
        "POST",
        f"{editor.workflow}/edits",
        {"operations": [{"op": "update_node", "id": "done", "set": {"label": "Finish"}}]},
    )
    expect(editor.node("Finish")).to_be_attached()


def test_the_playground_tries_a_node_on_literals(editor, page, api):
    editor.open("fee")
    page.get_by_role("tab", name="Try it").click()
    editor.button("Try this node").click()
    expect(editor.inspector.get_by_role("alert")).to_contain_text("input.amount")
    editor.field("amount").fill("5000")
    editor.button("Try this node").click()
    expect(editor.inspector.get_by_role("group", name="outputs")).to_contain_text("result: 50")
    screenshot(page, "editor-playground")
    assert api.ok("GET", f"{editor.workflow}/runs")["items"] == []


def test_every_setting_of_every_type_has_a_control(page, api):
    types = [entry for entry in api.ok("GET", "/catalog")["items"] if entry["config_schema"]["properties"]]
    nodes = [dict.fromkeys(("id", "type", "label"), entry["type"]) for entry in types]
    editor = Editor(page, api, api.create({"nodes": nodes}))
    for entry in types:
        editor.open(entry["type"])
        settings = entry["config_schema"]["properties"]
        shown = editor.inspector.locator('[data-field^="config."]').evaluate_all(
            "all => all.map(e => e.dataset.field)"
        )
        assert set(shown) == {f"config.{name}" for name, each in settings.items() if "const" not in each}

    editor.open("question_classifier")
    editor.button("Add category").click()
    page.keyboard.type("billing")
    editor.open("code")
    editor.field("Source").fill("def main(inputs): return {'n': 1}")
    editor.button("Add field").click()
    page.keyboard.type("n")
    nodes = editor.save()["nodes"]
    assert nodes["question_classifier"]["config"] == {"categories": [{"outcome": "billing"}]}
    assert nodes["code"]["config"]["outputs"] == {"n": {"type": "string"}}
