"""A rule author's whole job, with the keyboard alone and no JSON. Only the file picker is scripted."""

import pytest
from playwright.sync_api import expect

from tests.console.browsing import assert_accessible, screenshot
from tests.console.keyboard import Keyboard
from tests.console.test_tables import Sheet, cells

pytestmark = pytest.mark.slow

RATES = b"Score,Region,Rate\n700+,North,5.9%\n700+,not North,6.9%\n600 to 700,,8.9%\n"


def test_a_spreadsheet_becomes_a_proved_reviewed_published_table_whose_run_is_explained(
    visitors, installation, api
):
    author, reviewer = (
        visitors.open(installation.new_user(api, name, "editor").key) for name in ("author", "reviewer")
    )
    import_the_sheet(author)
    (listed,) = api.ok("GET", "/workflows")["items"]
    workflow = f"/workflows/{listed['workflow_id']}"
    api.ok("PUT", f"{workflow}/review-policy", {"require_approval": True})
    mend_the_table(Sheet(author, api, workflow))
    prove_a_rule(author)
    ask_for_a_review(author)
    approve(reviewer, author.url)
    publish(author)
    assert api.ok("GET", workflow)["published_version"] == 2
    run_and_explain(author)


def import_the_sheet(page):
    keyboard = Keyboard(page)
    with page.expect_file_chooser(timeout=90_000) as choosing:
        page.goto("./")
        keyboard.press("Import")
    choosing.value.set_files({"name": "rates.csv", "mimeType": "text/csv", "buffer": RATES})
    keyboard.press("Open the rules", "link")


def mend_the_table(sheet):
    expect(sheet.findings).to_contain_text("Gaps 1", timeout=60_000)
    expect(sheet.grid).to_be_focused()
    expect(sheet.findings).to_contain_text("Overlapping 3")
    sheet.keys("F8 F8")
    expect(sheet.remarks).to_contain_text("also matches if Score is 700")
    screenshot(sheet.page, "table-findings")
    assert_accessible(sheet.page)
    sheet.type("600 to <700\n")
    sheet.keys("F8")
    expect(sheet.remarks).to_contain_text("No rule matches if Score is")
    sheet.keys("Enter")
    sheet.type("14.9%\n")
    assert cells(sheet.save())[2:] == [("[600..700)", "-", "0.089"), ("< 600", "-", "0.149")]
    expect(sheet.findings).to_have_text("No gap, no overlap, and every rule can fire.", timeout=60_000)
    sheet.keys("Escape Shift+Tab")
    expect(sheet.page.get_by_role("dialog").get_by_role("button", name="Close")).to_be_focused()
    sheet.keys("Enter")


def prove_a_rule(page):
    keyboard = Keyboard(page)
    keyboard.press("Publish")
    keyboard.press("Add a rule")
    keyboard.type_in("Name", "A better score never costs more")
    keyboard.press("Moves one way")
    keyboard.pick("As this input rises", "score")
    keyboard.pick("This output", "output.rate")
    keyboard.press("Save the rule")
    expect_proved(page)
    expect(page.get_by_role("button", name="Publish version 2")).to_be_disabled()
    screenshot(page, "table-proved")
    keyboard.press("Cancel")


def expect_proved(page):
    rules, proofs = (page.get_by_role("region", name=name) for name in ("Rules and cases", "Proofs"))
    expect(rules).to_contain_text("A better score never costs more holds", timeout=60_000)
    expect(proofs).to_contain_text("has no gap and no overlap", timeout=60_000)


def ask_for_a_review(page):
    keyboard = Keyboard(page)
    keyboard.press("Reviews", "link")
    keyboard.press("Ask for a review")
    keyboard.type_in("Title", "The first rates\n")
    expect(page.get_by_text("You had a hand in this change")).to_be_visible()


def approve(page, address):
    page.goto(address)
    expect_proved(page)
    Keyboard(page).press("Approve")
    expect(page.get_by_text("reviewer approved it")).to_be_visible()
    screenshot(page, "table-approved")


def publish(page):
    expect(page.get_by_text("reviewer approved it")).to_be_visible()
    keyboard = Keyboard(page)
    keyboard.press("Publish")
    keyboard.press("Publish version 2")
    expect(page.get_by_role("heading", name="The first rates")).to_contain_text("Published")


def run_and_explain(page):
    keyboard = Keyboard(page)
    keyboard.press("Runs", "link")
    keyboard.press("Start the first run")
    keyboard.type_in("Score", "550", "spinbutton")
    keyboard.type_in("Region", "West")
    keyboard.press("Start the run")
    expect(page.get_by_role("group", name="Output", exact=True)).to_contain_text("0.149")
    expect(page.get_by_role("list", name="Steps")).to_contain_text("fired")
    keyboard.press("table succeeded")
    fired = page.get_by_role("grid", name="The rules that fired").get_by_role("row").last
    expect(fired).to_contain_text("< 600")
    expect(fired).to_contain_text("0.149")
    screenshot(page, "table-explained")
