from playwright.sync_api import expect

from tests.canvases import START, below, chain, end, fields, node, on, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.editing import Editor

INPUT = fields(**{"debt": "number", "take-home pay": "number", "born": {"type": "string", "format": "date"}})


def test_a_compute_node_is_written_with_the_picker_and_its_mistake_is_pointed_at(page, api):
    editor = Editor(page, api, api.create({"contract": {"input": INPUT}, "nodes": []}))
    editor.button("Compute").click()
    editor.open("Compute")
    editor.button("Add input").click()
    page.keyboard.type("ratio")
    editor.field("ratio").fill("/* 💶 */ input.dept / ")
    editor.pick("Insert a variable into ratio", "take-home")
    expect(editor.field("ratio")).to_have_value("/* 💶 */ input.dept / input.`take-home pay`")
    editor.save()
    expect(editor.inspector.locator(".editor-mistake mark")).to_have_text("input.dept")
    expect(editor.inspector).to_contain_text("Did you mean 'debt'?")
    screenshot(page, "editor-formula")
    assert_accessible(page)

    editor.field("ratio").fill("input.born.year / 8")
    expect(editor.inspector.locator(".editor-mistake")).to_have_count(0)
    editor.save()
    expect(editor.node("Compute")).to_contain_text("ratio = input.born.year / 8")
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
    expect(editor.field("Formula")).to_have_value("input.debt < 40")
    editor.save()
    editor.open("Input")
    editor.field("Name of field 1").fill("all debts")
    branch = editor.save()["nodes"]["low"]["config"]["branches"][0]
    assert branch["when"] == {"formula": "input.all debts < 40"}

    page.goto(f".{editor.workflow}/history")
    expect(page.locator(".field-changes del").filter(has_text="input.debt < 40")).to_be_visible()
    expect(page.locator(".field-changes ins").filter(has_text="input.all debts < 40")).to_be_visible()
