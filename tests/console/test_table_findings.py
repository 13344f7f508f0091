import pytest
from playwright.sync_api import expect

from tests.console.drawing import press
from tests.console.keyboard import Keyboard
from tests.core.tables import PRICES, grid, table_canvas

pytestmark = pytest.mark.slow


def test_a_review_shows_a_tables_faults_and_both_runs_of_a_broken_rule(page, api):
    faults = {"b": (">= 700", "> 37", "0.09"), "d": ("<= 600", "-", "0.149"), "e": ("(5..6)", "-", "0")}
    workflow = api.create(table_canvas(grid(PRICES | faults)))
    page.goto(f".{workflow}/history?version=1")
    press(page, "Publish")
    proofs, gate = (page.get_by_role("region", name=name) for name in ("Proofs", "Rules and"))
    for finding in ("matches these inputs", "Rules c and d both match", "can never fire"):
        expect(proofs).to_contain_text(finding, timeout=60_000)

    press(gate, "Add a rule")
    form = page.get_by_role("dialog", name="Add a rule")
    form.get_by_label("Name").fill("Cheaper")
    press(form, "Moves one way")
    Keyboard(page).pick("As this input rises", "score")
    Keyboard(page).pick("This output", "output.rate")
    press(form, "Save the rule")
    expect(gate).to_contain_text("Cheaper is broken", timeout=60_000)
    expect(gate.get_by_role("list", name="Inputs")).to_have_count(2)
