from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.console.editing import Editor
from tests.core.tables import grid, table_canvas


def test_a_table_is_edited_as_a_grid_and_a_run_shows_the_rule_that_fired(page, api):
    workflow = api.create(table_canvas(grid()))
    editor = Editor(page, api, workflow)
    editor.open("price")
    editor.field("Name of output 1").fill("apr")
    press(page, "Edit 3 rules")
    rules = page.get_by_role("dialog")
    rules.get_by_label("apr of rule c").fill("0.09")
    press(rules, "Remove rule b")
    press(rules, "Add a rule")
    added = rules.get_by_role("row").last.get_by_role("textbox")
    added.nth(0).fill('< "600"')
    added.nth(2).fill("0.149")
    press(rules, "Save the rules")
    expect(added.nth(0)).to_have_attribute("aria-invalid", "true")
    expect(rules).to_contain_text("A number is compared with a string")
    assert_accessible(page)
    screenshot(page, "table")
    added.nth(0).fill("< 500")
    with page.expect_response("**/edits"):
        press(rules, "Save the rules")
    press(rules, "Close")
    saved = editor.saved("Edited")["nodes"]
    assert [(each["when"][0], *each["then"]) for each in saved["price"]["config"]["rules"]] == [
        (">= 700", "0.059"),
        ("[600..700)", "0.09"),
        ("< 500", "0.149"),
    ]
    assert saved["end"]["inputs"] == {"rate": {"path": "nodes.price.apr"}}

    for score, words, label in (
        (650, "Rule c fired.", "The rules that fired"),
        (590, "The nearest is c, but Score is not [600..700).", "The nearest rule"),
    ):
        page.goto(f"./runs/{api.run(workflow, {'score': score, 'months': 6})['id']}")
        step = page.get_by_role("list", name="Steps").get_by_role("button", name="price")
        if step.get_attribute("aria-expanded") == "false":
            step.click()
        data = page.get_by_role("group", name="Data of price")
        expect(page.get_by_role("list", name="What price did")).to_contain_text(words)
        expect(data.get_by_role("region", name=label).get_by_role("row").last).to_contain_text("0.09")
    screenshot(page, "table-run")
    page.goto(f".{workflow}/runs")
    page.get_by_text("How often each rule fired").click()
    expect(page.get_by_role("row", name="price c 1")).to_be_visible()
