from functools import partial

import pytest
from playwright.sync_api import expect

from tests.assistant.support import holder_of
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.core.tables import PRICES, grid, table_canvas

pytestmark = pytest.mark.slow


class Sheet:
    """The open grid of a workflow's one table."""

    def __init__(self, page, api, workflow):
        self.page, self._api, self._workflow = page, api, workflow
        self.grid = page.get_by_role("grid", name="Rules")
        self.active = self.grid.locator("[data-active]")
        self.findings = page.get_by_role("group", name="Findings")
        self.remarks = page.get_by_role("status", name="Remarks")
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    def open(self):
        self.page.goto(f".{self._workflow}?node=price&rules")
        expect(self.grid).to_be_focused()
        return self

    def keys(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def type(self, text):
        for key in text:
            self.page.keyboard.press({"\t": "Tab", "\n": "Enter"}.get(key, key))

    def paste(self, text):
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.keys("Control+v")

    def choose(self, menu, item):
        press(self.page, menu)
        self.page.get_by_role("menuitem", name=item).click()

    def save(self):
        """The stored table."""
        with self.page.expect_response("**/edits*"):
            self.keys("Control+s")
        expect(self.page.get_by_role("status", name="Saving")).to_contain_text("Saved as")
        self.nodes = self._api.ok("GET", self._workflow)["canvas"]["nodes"]
        return next(node["config"] for node in self.nodes if node["type"] == "decision_table")


def cells(table):
    return [(*rule["when"], *rule["then"]) for rule in table["rules"]]


def test_cells_rules_and_columns_are_changed_by_keyboard(page, api):
    sheet = Sheet(page, api, api.create(table_canvas(grid()))).open()
    sheet.type("720+\tup to 24\t5.5%\n")
    expect(sheet.active).to_have_text(">= 700")
    sheet.type("oops")
    sheet.keys("Escape Control+Delete Control+z Alt+ArrowDown Control+ArrowDown ArrowDown")
    sheet.type('< "600"\t\t0.149\n')
    expect(sheet.findings).to_contain_text("Mistakes 1")
    sheet.findings.get_by_role("button", name="Mistakes").press("Enter")
    expect(sheet.active).to_have_attribute("aria-invalid", "true")
    expect(sheet.active).to_contain_text("A number is compared with a string")
    screenshot(page, "table-mistake")
    assert_accessible(page)
    sheet.keys("Enter Backspace ArrowLeft ArrowLeft ArrowLeft Backspace Enter")

    sheet.keys("Control+Home ArrowUp ArrowRight Alt+ArrowLeft ArrowRight ArrowRight Enter")
    page.get_by_role("dialog", name="The column rate").get_by_label("Name").fill("apr")
    sheet.keys("Enter")
    sheet.choose("Columns", "Add an output")
    page.get_by_role("dialog", name="Add an output").get_by_label("Name").fill("fee")
    sheet.keys("Enter")
    expect(sheet.grid).to_be_focused()
    sheet.keys("Alt+ArrowLeft ArrowDown")
    sheet.type("25\n")
    sheet.keys("ArrowUp Control+Shift+ArrowDown Control+d")
    page.get_by_label("Hit policy").select_option("first")
    table = sheet.save()
    assert table["hit_policy"] == "first"
    assert cells(table) == [
        ("<= 24", ">= 720", "25", "0.055"),
        ("-", "[600..700)", "25", "0.089"),
        ("> 36", ">= 700", "25", "0.069"),
        ("-", "< 600", "25", "0.149"),
    ]
    assert sheet.nodes[-1]["inputs"] == {"rate": {"path": "nodes.price.apr"}}


def test_cells_are_pasted_from_a_spreadsheet_and_copied_to_one(page, api):
    table = grid({"a": ("1", '"West"', "1")}, ["score", "region"])
    sheet = Sheet(page, api, api.create(table_canvas(table))).open()
    for text, cause in (("1\t2\t3\t4\t5", "It has 5 columns"), ("1\tWest\t1,000", "Cell C1 ('1,000')")):
        sheet.paste(text)
        expect(sheet.remarks).to_contain_text(f"Nothing was pasted. {cause}")
    sheet.type("12,24\t")
    expect(sheet.remarks).to_contain_text("“12,24” was not entered under Score")
    sheet.keys("ArrowLeft")
    expect(sheet.active).to_have_text("1")

    rows = [
        "Score\tRegion\tRate\tNote",
        '700+\tNorth, South\t5.9%\t"Two\r\nlines, ""quoted"""',
        '600-699\t"East", "West"\t8.9%\t=1+1',
        "\t\t\t",
        *(f"{score}\t\t10%\t" for score in range(3000)),
    ]
    sheet.paste("\r\n".join(rows) + "\r\n")
    expect(sheet.grid).to_have_attribute("aria-rowcount", "3004")
    assert sheet.grid.get_by_role("row").count() < 50
    sheet.keys("Control+z")
    expect(sheet.grid.get_by_role("rowheader").nth(1)).to_have_text("New rule")
    sheet.keys("Control+y Control+Home Shift+ArrowDown Shift+Space Control+c")
    assert page.evaluate("navigator.clipboard.readText()") == (
        '>= 700\t"""North"", ""South"""\t0.059\t"Two\nlines, ""quoted"""\n'
        '[600..699]\t"""East"", ""West"""\t0.089\t\'=1+1'
    )
    sheet.keys("Control+f")
    sheet.type("2998")
    sheet.keys("ArrowDown")
    expect(sheet.active).to_be_in_viewport()
    sheet.keys("Control+v")
    saved = sheet.save()
    pasted = [(">= 700", '"North", "South"', "0.059"), ("[600..699]", '"East", "West"', "0.089")]
    assert cells(saved)[:3] == [*pasted, ("0", "-", "0.10")]
    assert cells(saved)[-3:] == [("2997", "-", "0.10"), *pasted]
    assert [rule["note"] for rule in saved["rules"][-2:]] == ['Two\nlines, "quoted"', "=1+1"]


def test_the_mouse_edits_too_and_undo_spares_a_colleagues_change(page, api):
    workflow = api.create(table_canvas(grid()))
    sheet = Sheet(page, api, workflow).open()
    cell = partial(sheet.grid.get_by_role, "gridcell", exact=True)
    sheet.grid.get_by_role("button", name="Add the missing rule").click()
    sheet.type("0.2")
    cell(name="0.059").dblclick()
    sheet.type("5")
    cell(name="<= 36").drag_to(cell(name="> 36"))
    expect(cell(selected=True)).to_have_count(2)
    sheet.keys("Delete")
    sheet.choose("Rules", "Remove 2 rules")
    sheet.keys("Control+z Control+z")
    saved = cells(sheet.save())
    assert (saved[0], saved[3]) == ((">= 700", "<= 36", "0.0595"), ("< 600", "-", "0.2"))

    change = {"op": "set_cell", "node_id": "price", "rule_id": "c", "column": "rate", "cell": "0.077"}
    api.ok("POST", f"{workflow}/edits", {"operations": [change]})
    expect(cell(name="0.077")).to_be_visible()
    expect(page.get_by_role("dialog").get_by_role("button", name="Undo")).to_be_disabled()


def test_a_run_shows_the_rule_that_fired_and_the_grid_counts_it(page, visitors, installation, api):
    workflow = api.create(table_canvas(grid(PRICES)))
    for score, words, label in (
        (590, "The nearest is c, but Score is not [600..700).", "The nearest rule"),
        (650, "Rule c fired.", "The rules that fired"),
    ):
        page.goto(f"./runs/{api.run(workflow, {'score': score, 'months': 6})['id']}")
        expect(page.get_by_role("list", name="What price did")).to_contain_text(words)
        page.get_by_role("list", name="Steps").get_by_role("button", name="price").click()
        expect(page.get_by_role("grid", name=label).get_by_role("row").last).to_contain_text("0.089")
    screenshot(page, "table-run")
    assert_accessible(page)
    press(page, "Show the whole table")
    expect(page.get_by_role("dialog").get_by_role("row").last).to_contain_text("Fired")
    page.goto(f".{workflow}/runs")
    page.get_by_text("How often each rule fired").click()
    expect(page.get_by_role("row", name="price c 1")).to_be_visible()

    sheet = Sheet(visitors.open(holder_of(installation, api, "viewer").key), api, workflow).open()
    sheet.keys("x Delete Control+ArrowDown")
    expect(sheet.grid.get_by_role("gridcell").first).to_have_text(">= 700")
    expect(sheet.grid.get_by_role("columnheader", name="Fired")).to_be_visible()
    sheet.keys("End")
    expect(sheet.active).to_have_text("1")
