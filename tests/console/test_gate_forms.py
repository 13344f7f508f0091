"""Rules and cases are written with the keyboard alone, and no JSON."""

import pytest
from playwright.sync_api import expect

from tests.canvases import START, chain, end, fields, node, on, path, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.keyboard import Keyboard

pytestmark = pytest.mark.slow


def test_rules_and_a_case_are_written_by_keyboard(page, api):
    nodes = [START, node("review", "pause"), end("pay", paid=path("input.amount")), end("no", paid=value(0))]
    edges = chain("start", "review") + on("review", approved="pay", rejected="no", timed_out="no")
    contract = {"input": fields(amount="number", notes="object"), "output": fields(paid="number")}
    workflow = api.create({"contract": contract, "nodes": nodes, "edges": edges})
    page.goto(f".{workflow}/history")
    keyboard = Keyboard(page)
    press, type_in, pick = keyboard.press, keyboard.type_in, keyboard.pick

    def save(noun):
        screenshot(page, f"gate-{noun}")
        assert_accessible(page)
        press(f"Save the {noun}")
        expect(page.get_by_role("dialog", name=f"Add a {noun}")).to_have_count(0)

    press("Publish")
    press("Add a rule")
    type_in("Name", "Small or refused")
    press("Always true of the result")
    pick("Left side: Choose", "output.paid")
    type_in("Right side", "0", "spinbutton")
    press("Or…")
    press("Formula")
    type_in("Formula", "output.paid <= input.amount ")
    expect(page.get_by_role("status", name="Check of Formula")).to_have_text("Type: boolean")
    save("rule")

    press("Add a rule")
    type_in("Name", "More for more")
    press("Moves one way")
    press("Save the rule")
    expect(page.get_by_text("Choose a variable in each place")).to_be_visible()
    pick("As this input rises", "amount")
    pick("This output", "output.paid")
    save("rule")

    press("Add a case")
    type_in("Name", "Refused")
    type_in("Amount", "5", "spinbutton")
    press("Add field")
    page.keyboard.type("by")
    type_in("by", "phone")
    press("Stand in for review")
    page.keyboard.type("rej")
    type_in("Comment", "No")
    type_in("Paid", "0", "spinbutton")
    save("case")

    checks = api.ok("GET", f"{workflow}/checks")
    none = {"left": path("output.paid"), "op": "eq", "right": value(0), "ignore_case": False}
    assert checks["rules"][0]["always"] == {"any": [none, {"formula": "output.paid <= input.amount "}]}
    assert checks["rules"][1]["monotonic"]["output"] == "output.paid"
    assert checks["cases"] == [
        {
            "name": "Refused",
            "inputs": {"amount": 5, "notes": {"by": "phone"}},
            "stand_ins": {"review": {"outcome": "rejected", "outputs": {"comment": "No"}}},
            "expect": {"status": "succeeded", "output": {"paid": 0}},
        }
    ]
