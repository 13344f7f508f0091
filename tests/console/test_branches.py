"""From a branch, through a review, to live."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.test_branches import branch, edit, label, nodes_of
from tests.canvases import below, loan, path
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.console.editing import Editor
from tests.console.keyboard import Keyboard
from tests.core.tables import grid, table_canvas

pytestmark = pytest.mark.slow


def limit_of(api, address):
    return nodes_of(api.ok("GET", address))["low"]["config"]["branches"][0]["when"]["right"]["value"]


def tab(page, name):
    page.get_by_role("navigation", name="Workflow").get_by_role("link", name=name, exact=True).click()


def submit(page, action):
    press(page.get_by_role("dialog").last, action)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_branch_is_made_edited_and_run_in_the_editor_and_the_main_line_stays(page, api):
    workflow = api.create(loan())
    editor = Editor(page, api, workflow)
    editor.menu("Branch: main", "New branch…")
    form = page.get_by_role("dialog")
    form.get_by_label("Name").fill("my idea")
    press(form, "Make the branch")
    expect(form.get_by_role("alert")).to_contain_text("A branch's name starts with a letter or a digit")
    form.get_by_label("Name").fill("idea-1.0")
    submit(page, "Make the branch")
    expect(editor.button("Branch: idea-1.0")).to_be_visible()

    page.reload()
    editor.open("Debt ratio")
    editor.field("Name").fill("Burden")
    editor.button("Save").click()
    expect(page.locator(".editor-status")).to_contain_text("Saved as v2")
    edit(api, workflow, label("low", "From another tab"), on="idea-1.0")
    expect(editor.node("From another tab")).to_be_attached()
    assert nodes_of(api.ok("GET", f"{workflow}?branch=idea-1.0"))["ratio"]["label"] == "Burden"
    screenshot(page, "branch-editor")

    press(page, "Run")
    form.get_by_label("Income").fill("100")
    form.get_by_label("Debt").fill("10")
    press(form, "Start the run")
    expect(page.get_by_role("status", name="Status")).to_have_text("Succeeded")
    expect(editor.node("Burden")).to_be_attached()
    run = page.url
    page.get_by_role("link", name="All runs").click()
    expect(page.get_by_role("table", name="Runs").get_by_role("row")).to_have_count(2)
    tab(page, "History")
    expect(page.get_by_role("navigation", name="Versions")).to_contain_text("Started from version 1")

    editor.menu("Branch: idea-1.0", "main")
    expect(editor.node("Debt ratio")).to_be_attached()
    assert (api.ok("GET", workflow)["version"], api.ok("GET", f"{workflow}/runs")["items"]) == (1, [])

    tab(page, "Reviews")
    press(page, "Delete idea-1.0")
    expect(form).to_contain_text("Its unmerged edits are lost")
    submit(page, "Delete")
    assert api.ok("GET", f"{workflow}/branches")["items"] == []
    page.goto(run)
    expect(editor.node("Burden")).to_be_attached()
    expect(page.get_by_text("Branch idea-1.0")).to_be_visible()


def test_a_change_is_reviewed_approved_by_another_merged_and_published(visitors, installation, api):
    author, reviewer = (installation.new_user(api, name, "editor") for name in ("author", "reviewer"))
    workflow = api.create(loan())
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", f"{workflow}/checks", {"cases": [{"name": "Half", "inputs": {"income": 2, "debt": 1}}]})
    for debt in (10, 35):
        api.run(workflow, {"income": 100, "debt": debt})
    branch(author, workflow, "stricter", loan(0.3))

    api.ok("PUT", f"{workflow}/review-policy", {"require_approval": True})

    writing = visitors.open(author.key)
    writing.goto(f".{workflow}@stricter")
    press(writing, "Review")
    expect(writing.get_by_role("region", name="Rules and cases")).to_contain_text("Half passes")
    expect(writing.get_by_role("region", name="Backtest")).to_contain_text("1 of 2 runs would have ended")
    proofs = writing.get_by_role("region", name="Proofs")
    press(proofs, "Try on both")
    expect(proofs.get_by_role("list", name="Output")).to_have_text(['result "approve"', 'result "decline"'])
    screenshot(writing, "branch-review")
    press(writing, "Ask for a review")
    writing.get_by_label("Title").fill("A stricter limit")
    submit(writing, "Open the request")
    expect(writing.get_by_text("You had a hand in this change")).to_be_visible()

    reading = visitors.open(reviewer.key)
    reading.goto(writing.url)
    changes = reading.get_by_role("region", name="What changes")
    expect(changes.locator("ins")).to_contain_text("< 0.3")
    expect(reading.get_by_role("region", name="Backtest")).to_contain_text("1 of 2 runs would have ended")
    expect(reading.get_by_role("region", name="Proofs")).to_contain_text("Behaves differently from live")
    reading.get_by_label("Your comment").fill("<b>Agreed</b>")
    reading.get_by_label("What it is about").select_option(label="About low")
    press(reading, "Comment")
    comments = reading.get_by_role("region", name="Comments").get_by_role("listitem")
    expect(comments).to_have_text(re.compile("reviewer .* About low.*<b>Agreed</b>"))
    screenshot(reading, "change-request")
    assert_accessible(reading)

    with reading.expect_response("**/approval") as refused:
        author.ok("PUT", f"{workflow}?branch=stricter", loan(0.2))
        press(reading, "Approve")
    assert refused.value.status == 409
    expect(changes.locator("ins")).to_contain_text("< 0.2")
    press(reading, "I have read it again")
    press(reading, "Approve")
    expect(reading.get_by_text("reviewer approved it")).to_be_visible()

    writing.reload()
    press(writing, "Merge")
    submit(writing, "Merge")
    press(writing, "Publish")
    submit(writing, "Publish version 2")
    expect(writing.get_by_role("heading", name="A stricter limit")).to_contain_text("Published")
    assert limit_of(api, f"{workflow}?published=true") == 0.2


def test_an_admin_requires_an_approval_and_publishing_then_waits_for_one(page, api):
    workflow = api.create(loan())
    branch(api, workflow, "stricter", loan(0.3))
    page.goto(f".{workflow}/reviews")
    press(page, "Change the policy")
    submit(page, "Require an approval")
    expect(page.get_by_text("Publishing needs an approval")).to_be_visible()
    screenshot(page, "reviews")
    assert_accessible(page)
    press(page, "Ask for a review")
    page.get_by_label("Title").fill("The first version")
    submit(page, "Open the request")
    press(page, "Publish")
    expect(page.get_by_role("dialog")).to_contain_text("It needs an approval")
    expect(page.get_by_role("button", name="Publish version 1")).to_be_disabled()
    press(page, "Cancel")
    press(page, "Close the request")
    submit(page, "Close it")
    expect(page.get_by_role("heading", name="The first version")).to_contain_text("Closed")


@pytest.mark.parametrize(("opener", "action"), [("Merge", "Merge"), ("Update the branch", "Update")])
def test_a_conflict_is_settled_side_by_side_in_either_direction(page, api, opener, action):
    workflow = api.create(loan())
    branch(api, workflow, "looser", loan(0.5))
    api.ok("PUT", workflow, loan(0.3))
    page.goto(f".{workflow}@looser/reviews")
    press(page, opener)
    press(page.get_by_role("dialog"), action)
    expect(page.get_by_role("radio", name="The main line 0.3")).to_be_visible()
    page.get_by_role("radio", name="The branch looser 0.5").check()
    screenshot(page, "branch-conflict")
    assert_accessible(page)
    submit(page, action)
    limits = limit_of(api, workflow), limit_of(api, f"{workflow}?branch=looser")
    assert limits == ((0.5, 0.5) if action == "Merge" else (0.3, 0.5))
    [state] = api.ok("GET", f"{workflow}/branches")["items"]
    assert not state["is_behind"]


def test_edits_that_break_only_together_are_named_before_they_are_merged(page, api):
    workflow = api.create(loan())
    branch(api, workflow, "reads")
    reading = {
        "op": "set_input",
        "node_id": "approve",
        "name": "debt",
        "expression": path("nodes.ratio.result"),
    }
    edit(api, workflow, reading, on="reads")
    edit(
        api,
        workflow,
        {"op": "update_node", "id": "ratio", "set": {"type": "process", "config": {}, "inputs": {}}},
        {"op": "update_node", "id": "low", "set": {"config": below("low", "input.debt", 5)["config"]}},
    )
    page.goto(f".{workflow}@reads/reviews")
    press(page, "Merge")
    press(page.get_by_role("dialog"), "Merge")
    expect(page.get_by_role("dialog")).to_contain_text("together they have errors")
    assert api.ok("GET", workflow)["version"] == 2
    submit(page, "Merge with these errors")
    assert api.ok("GET", workflow)["version"] == 3


def test_a_spreadsheet_goes_into_a_branch_and_on_to_live_by_keyboard(page, api):
    workflow = api.create(table_canvas(grid()))
    branch(api, workflow, "rates")
    page.goto(f".{workflow}@rates/history")
    keyboard = Keyboard(page)
    keyboard.press("Branch: rates")
    page.get_by_role("menuitem", name="Export this branch").press("Enter")
    keyboard.press("CSV")
    with page.expect_download() as download:
        keyboard.press("Download")
    sheet = download.value.path().read_bytes().replace(b"0.089", b"0.095")
    keyboard.press("Branch: rates")
    page.get_by_role("menuitem", name="Import into this branch").press("Enter")
    page.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": sheet})
    keyboard.press("Import")
    expect(page.get_by_role("list", name="Changes")).to_contain_text("Rule c")
    assert api.ok("GET", workflow)["version"] == 1

    keyboard.press("Review")
    expect(page.get_by_role("region", name="What changes").locator("ins").last).to_contain_text("0.095")
    keyboard.press("Merge")
    keyboard.press("Reason", "textbox")
    expect(page.get_by_role("button", name="Version 2 Merged rates")).to_be_visible()
    keyboard.press("Publish")
    keyboard.press("Publish version 2")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert api.run(workflow, {"score": 650, "months": 6})["output"] == {"rate": 0.095}
