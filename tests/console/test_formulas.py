import pytest
from playwright.sync_api import expect

from tests.canvases import START, below, chain, end, fields, node, on, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.editing import Editor

pytestmark = pytest.mark.slow

INPUT = fields(**{"debt": "number", "take-home pay": "number", "born": {"type": "string", "format": "date"}})


def test_a_compute_node_is_written_with_the_picker_and_its_mistake_is_pointed_at(page, api):
    editor = Editor(page, api, api.create({"contract": {"input": INPUT}, "nodes": []}))
    editor.button("Compute").click()
    editor.open("Compute")
    editor.button("Add input").click()
    page.keyboard.type("ratio")
    editor.field("ratio").fill("/* 💶 */ input.dept / ")
    editor.pick("Insert a variable into ratio", "take-home")
    expect(editor.field("ratio")).to_have_text("/* 💶 */ input.dept / input.`take-home pay`")
    editor.save()
    expect(editor.inspector.locator(".cm-mistake")).to_have_text("input.dept")
    expect(editor.inspector).to_contain_text("Did you mean 'debt'?")
    screenshot(page, "editor-formula")
    assert_accessible(page)

    editor.field("ratio").press("Control+a")
    page.keyboard.insert_text("input.born.year / 8")
    expect(editor.inspector.locator(".cm-mistake")).to_have_count(0)
    editor.save()
    expect(editor.node("Compute")).to_contain_text("ratio = born.year / 8")
    editor.inspector.get_by_role("tab", name="Try it").click()
    editor.field("born").fill("1980-02-29")
    editor.button("Try this node").click()
    expect(editor.inspector).to_contain_text("247.5")


def test_renaming_a_computed_name_carries_its_readers_along(page, api):
    nodes = [
        node("fee", "compute", inputs={"net": {"formula": "4"}}),
        end(r={"formula": "nodes.fee.net * 2"}),
    ]
    editor = Editor(page, api, api.create({"nodes": nodes, "edges": chain("fee", "done")}))
    editor.open("fee")
    editor.field("Name of input 1").fill("net fee")
    assert editor.save()["nodes"]["done"]["inputs"] == {"r": {"formula": "nodes.fee.net fee * 2"}}


def test_a_comparison_becomes_a_formula_that_other_edits_keep_and_history_shows(page, api):
    nodes = [START, below("low", "input.debt", 40), end("yes", ok=value(1)), end("no", ok=value(0))]
    edges = chain("start", "low") + on("low", yes="yes", no="no")
    editor = Editor(page, api, api.create({"contract": {"input": INPUT}, "nodes": nodes, "edges": edges}))
    editor.open("low")
    editor.button("Left side: debt").wait_for()
    editor.button("Formula").click()
    expect(editor.field("Formula")).to_have_text("input.debt < 40")
    editor.save()
    editor.open("Input")
    editor.field("Name of field 1").fill("all debts")
    branch = editor.save()["nodes"]["low"]["config"]["branches"][0]
    assert branch["when"] == {"formula": "input.all debts < 40"}

    page.goto(f".{editor.workflow}/history")
    expect(page.locator(".field-changes del").filter(has_text="input.debt < 40")).to_be_visible()
    expect(page.locator(".field-changes ins").filter(has_text="input.all debts < 40")).to_be_visible()


def test_a_formula_is_completed_checked_and_tried_as_it_is_typed(page, api):
    nodes = [node("fee", "compute", inputs={"net": {"formula": "4"}})]
    editor = Editor(page, api, api.create({"contract": {"input": INPUT}, "nodes": nodes}))
    editor.open("fee")
    formula, verdict = editor.field("net"), page.get_by_role("status", name="Check of net")
    formula.fill("")
    page.keyboard.type("round half")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("round half up(n")
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox", name="Completions")).to_have_count(0)
    page.keyboard.type(" up(take")
    expect(page.get_by_role("option", name="take-home pay")).to_contain_text("Number")
    screenshot(page, "formula-completion")
    page.wait_for_timeout(100)  # a list that has only just opened ignores Enter
    page.keyboard.press("Enter")
    page.keyboard.type(" / input.born, 2)")
    expect(formula).to_have_text("round half up(input.`take-home pay` / input.born, 2)")
    expect(verdict).to_contain_text("date")
    expect(formula).to_have_attribute("aria-invalid", "true")

    formula.fill("input.debt + 0.2")
    expect(verdict).to_have_text("Type: number")
    for key in ("Tab", "Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("0.1")
    expect(verdict).to_have_text("Type: number. Value: 0.3")
    screenshot(page, "formula-sample")
    assert_accessible(page)
    assert api.ok("GET", editor.workflow)["version"] == 1


def test_code_is_highlighted_and_indented_and_tab_leaves_it(page, api):
    nodes = [node("run", "code", config={"source": "pass"})]
    editor = Editor(page, api, api.create({"nodes": nodes}))
    editor.open("run")
    source = editor.field("Source")
    source.fill("")
    page.keyboard.type("def main(inputs):\nif inputs:\nreturn {'a': 1}x")
    page.keyboard.press("Backspace")
    page.keyboard.type("!", delay=600)
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+y")
    page.keyboard.press("Backspace")
    colours = source.locator("span").evaluate_all("all => all.map(each => getComputedStyle(each).color)")
    assert len(set(colours)) >= 3
    page.keyboard.press("Tab")
    expect(source).not_to_be_focused()
    screenshot(page, "editor-code")
    assert_accessible(page)
    saved = editor.save()["nodes"]["run"]["config"]["source"]
    assert saved == "def main(inputs):\n    if inputs:\n        return {'a': 1}"

    editor.field("Language").select_option("javascript")
    source.fill("")
    page.keyboard.type("function main() {\nreturn {};\n}")
    assert editor.save()["nodes"]["run"]["config"]["source"] == "function main() {\n  return {};\n}"
