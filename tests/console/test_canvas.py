import re

import pytest
from playwright.sync_api import expect

from tests.console.browsing import PHONE, assert_accessible, screenshot
from tests.console.editing import Editor, routes

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def at(x, y, node_id, node_type, **fields):
    return {"id": node_id, "type": node_type, "position": {"x": x, "y": y}, **fields}


def test_a_lending_rule_is_built_from_nothing_without_json(page, api):
    editor = Editor(page, api, api.create({"name": "Lending"}))
    screenshot(page, "editor-empty")
    editor.button("Add a start").click()
    editor.open("Input")
    editor.button("Add field").click()
    page.keyboard.type("credit score")
    editor.field("Type of credit score").select_option("Number")
    editor.save()

    editor.button("Condition").click()
    editor.inspector.get_by_role("button", name="Accept Start → Condition").click()
    editor.field("Outcome").fill("good")
    editor.pick("Left side", "credit")
    editor.field("Operator").select_option("is at least")
    editor.field("Right side").fill("650")
    screenshot(page, "editor-condition")
    assert_accessible(page)
    editor.save()

    for name, outcome in (("Approve", "approved"), ("Decline", "declined")):
        editor.open("Condition")
        editor.button("End").click()
        expect(editor.field("Name")).to_have_value(re.compile("^End"))
        editor.field("Name").fill(name)
        editor.field("Outcome").fill(outcome)
    editor.button("Add output").click()
    page.keyboard.type("reason")
    editor.menu("Kind of reason", "Text")
    editor.field("reason").fill("Too low: ")
    editor.pick("Insert a variable", "credit")
    page.locator(".react-flow").press("Escape")  # leaving the inspector saves it
    editor.saved("Edited Decline")

    editor.button("Show everything").click()
    editor.drag(editor.node("Condition").locator('[data-handleid="good"]'), editor.node("Approve"))
    editor.saved("Connected Condition to Approve")
    editor.open("Condition")
    page.get_by_role("tab", name="Connections").click()
    editor.field("Taken on").select_option("otherwise")
    editor.field("To").select_option("Decline")
    editor.button("Connect").click()
    editor.saved("Connected Condition to Decline")

    page.get_by_role("tab", name="Settings").click()
    editor.field("Outcome").fill('"prime"')
    assert ("condition", '"prime"', "end") in routes(editor.save())
    editor.button("Checklist").click()
    expect(page.get_by_text("Nothing to mend")).to_be_visible()
    good, bad = (api.run(editor.workflow, {"credit score": score}) for score in (650, 649))
    assert (good["outcome"], bad["outcome"], bad["output"]) == (
        "approved",
        "declined",
        {"reason": "Too low: 649"},
    )


def test_a_dropped_node_gets_suggestions_to_accept_or_reject(page, api):
    editor = Editor(page, api, api.create({"nodes": [at(0, 0, "clone", "clone-repo")]}))
    page.get_by_role("searchbox").fill("scan")
    editor.drop("SecurityScanActivity", 700, 600)
    offer = editor.inspector.get_by_role("article").filter(has_text="clone → Security")
    expect(offer).to_contain_text("%, perfect")
    expect(offer).to_contain_text("path")
    expect(editor.edge("clone to Security").locator(".relation")).to_have_attribute("data-tone", "success")
    screenshot(page, "editor-suggestions")
    with page.expect_request("**/feedback") as feedback:
        offer.get_by_role("button", name="Accept").click()
    assert feedback.value.post_data_json == {"accepted": [{"source": "clone", "target": "security_scan"}]}
    assert editor.saved("Connected")["nodes"]["security_scan"]["inputs"] == {
        "path": {"path": "nodes.clone.path"}
    }

    page.keyboard.press("Control+k")
    page.get_by_role("searchbox").fill("analyze")
    page.keyboard.press("Enter")
    with page.expect_response("**/feedback"):
        editor.inspector.get_by_role("button", name="Reject clone → Analyze").click()
    expect(editor.edge("clone to Analyze")).to_have_count(0)
    again = api.ok("POST", f"{editor.workflow}/reason", {"node_id": "analyze_code"})["suggested_edges"]
    assert "clone" not in [edge["source"] for edge in again]


def test_a_canvas_with_no_edges_is_completed_at_once(page, api):
    nodes = [{"id": name, "type": name} for name in ("security-scan", "clone-repo", "analyze-code")]
    editor = Editor(page, api, api.create({"nodes": nodes}))
    editor.button("Suggest the missing edges").click()
    accept = page.get_by_role("button", name="Accept all")
    expect(accept).to_be_visible()
    screenshot(page, "editor-completion")
    accept.click()
    assert ("clone-repo", None, "security-scan") in routes(editor.saved("Accepted"))


def test_findings_are_marked_listed_and_mended(page, api):
    nodes = [
        at(0, 0, "ask", "llm-inference", inputs={"prompt": {"value": "Ready?"}}),
        at(420, 0, "check", "deployment-check"),
        at(0, 200, "fetch", "http_request"),
    ]
    editor = Editor(page, api, api.create({"nodes": nodes, "edges": [{"source": "ask", "target": "check"}]}))
    line = editor.edge("ask to check, Incompatible")
    expect(line.locator(".relation")).to_have_attribute("data-tone", "danger")
    expect(line.locator(".react-flow__edge-path")).to_have_css("stroke-dasharray", "6px, 5px")
    expect(editor.node("fetch").locator('[data-tone="warning"]').first).to_contain_text("Not connected")

    page.get_by_role("button", name="Checklist").click()
    page.locator(".editor-checklist").get_by_role("button").filter(has_text="url").click()
    expect(editor.field("URL")).to_be_focused()
    screenshot(page, "editor-checklist")
    assert_accessible(page)

    editor.button("Add transformer").click()
    canvas = editor.saved("Added a transformer")
    assert "llm-transformer" in [node["type"] for node in canvas["nodes"].values()]
    expect(page.locator('[data-mark="incompatible"]')).to_have_count(0)


def test_containers_the_keyboard_layout_and_undo(page, api):
    nodes = [at(0, 0, "start", "start"), at(300, 0, "each", "loop"), at(0, 300, "step", "process")]
    editor = Editor(page, api, api.create({"nodes": nodes, "edges": [{"source": "start", "target": "step"}]}))
    editor.drag(editor.node("step"), editor.node("each"))
    canvas = editor.saved("Moved step into each")
    assert (canvas["nodes"]["step"]["parent"], canvas["edges"]) == ("each", [])

    editor.drag(editor.node("start").locator(".source"), page.locator(".react-flow__attribution"))
    expect(page.get_by_text("After start", exact=True)).to_be_visible()
    editor.button("End").click()
    assert routes(editor.saved("Added End")) == {("start", None, "end")}
    expect(editor.button("Exit")).to_have_count(0)
    editor.open("each")
    expect(editor.button("End")).to_have_count(0)
    editor.button("Exit").click()
    before = editor.saved("Added Exit")["nodes"]["exit"]
    assert before["parent"] == "each"
    screenshot(page, "editor-container")

    editor.node("Exit").press("Shift+ArrowDown")
    assert editor.saved("Moved Exit")["nodes"]["exit"]["position"]["y"] > before["position"]["y"]
    editor.open("each")
    page.keyboard.press("Delete")
    assert list(editor.saved("Removed each")["nodes"]) == ["start", "end"]
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    assert editor.saved("Undid: Moved Exit")["nodes"]["exit"] == before
    editor.button("Redo").click()
    editor.saved("Redid: Moved Exit")

    editor.button("Tidy the layout").click()
    tidy = editor.saved("Tidied")["nodes"]
    assert tidy["step"]["position"]["y"] == tidy["exit"]["position"]["y"]


def test_a_viewer_on_a_phone_reads_and_changes_nothing(visitors, api):
    workflow = api.create(
        {"nodes": [{"id": "constructor", "type": "comment", "label": MARKUP, "config": {"text": MARKUP}}]}
    )
    page = visitors.open(api.ok("POST", "/keys", {"name": "v", "role": "viewer"})["api_key"], **PHONE)
    editor = Editor(page, api, workflow)
    editor.node(MARKUP).tap()
    expect(editor.field("Text")).to_have_value(MARKUP)
    expect(editor.field("Text")).to_be_disabled()
    expect(editor.button("Add node")).to_have_count(0)
    expect(page.locator("main img")).to_have_count(0)
    sheet = editor.inspector.bounding_box()
    assert (sheet["width"], round(sheet["y"] + sheet["height"])) == (390, 800)
    expect(editor.node(MARKUP)).to_be_in_viewport()
    assert_accessible(page)


def test_of_500_nodes_only_those_in_view_are_drawn(page, api):
    nodes = [{"id": f"n{number}", "type": "process"} for number in range(500)]
    edges = [{"source": f"n{(number - 1) // 2}", "target": f"n{number}"} for number in range(1, 500)]
    editor = Editor(page, api, api.create({"nodes": nodes, "edges": edges}))
    page.keyboard.press("Control+f")
    page.get_by_role("searchbox").fill("n499")
    page.keyboard.press("Enter")
    expect(editor.node("n499")).to_be_in_viewport()
    assert page.locator(".react-flow__node").count() < 100
