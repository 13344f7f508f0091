"""What a review says has changed is what has changed."""

import pytest
from playwright.sync_api import expect

from tests.canvases import START, call, canvas, chain, end, fields, loan, node, on, path, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.core.tables import grid, table_canvas

pytestmark = pytest.mark.slow


def weighs(op, limit, **more):
    return {"left": path("input.kg"), "op": op, "right": value(limit), **more}


def sorting(**branches):
    config = {"branches": [{"outcome": name, "when": when} for name, when in branches.items()]}
    nodes = [START, node("sort", "condition", config=config | {"otherwise": "rest"}), end()]
    edges = chain("start", "sort") + on("sort", rest="done", **dict.fromkeys(branches, "done"))
    return canvas(nodes, edges, input=fields(kg="number"))


def said(page, workflow, version):
    """Each change's place, and its lines."""
    page.goto(f".{workflow}/history?version={version}")
    changes = page.get_by_role("list", name="Changes").locator("dl > div")
    expect(changes.first).to_be_visible()
    return [each.locator("dt, dd > *").all_text_contents() for each in changes.all()]


def test_a_move_shows_as_a_move_and_an_edit_shows_the_branch_that_it_is_in(page, api):
    heavy, tiny, odd = weighs("gt", 30), weighs("lt", 1), weighs("eq", 7)
    workflow = api.create(sorting(heavy=heavy, tiny={"any": [tiny]}))
    for document in (
        sorting(tiny={"any": [tiny]}, heavy=heavy),
        sorting(tiny={"all": [tiny]}, heavy=heavy),
        sorting(tiny={"all": [tiny, odd]}, heavy=heavy),
        sorting(heavy={"formula": "input.kg > 40"}, tiny={"all": [tiny]}),
    ):
        api.ok("PUT", workflow, document)

    [[place, move]] = said(page, workflow, 2)
    assert (place.split()[-1], move) in [
        ("tiny", "Moved from place 2 to place 1"),
        ("heavy", "Moved from place 1 to place 2"),
    ]
    [[place, *lines]] = said(page, workflow, 3)
    assert (place.split()[-1], lines) == ("tiny", ["Was any of: input.kg < 1", "Now all of: input.kg < 1"])
    edits = [
        (place.split()[-1], lines) for place, *lines in said(page, workflow, 5) if "Moved" not in lines[0]
    ]
    assert sorted(edits) == [
        ("heavy", ["Was input.kg > 30", "Now input.kg > 40"]),
        ("tiny", ["Was input.kg = 7"]),
    ]
    screenshot(page, "diff-moved")
    assert_accessible(page)


def test_a_tables_changes_go_by_rule_and_cell(page, api):
    table = grid()
    workflow = api.create(table_canvas(table))
    first, second, third = table["rules"]
    added = first | {"id": "new", "when": ["< 600", "-"], "then": ["0.2"]}
    api.ok(
        "PUT", workflow, table_canvas(table | {"rules": [added, first, second | {"then": ["0.5"]}, third]})
    )
    new, changed = said(page, workflow, 2)
    assert (new[0], changed[0].split()[:2]) == ("Rule new", ["Rule", "b"])
    assert "Score: < 600" in new[1]
    assert changed[1:] == [f"Was {second['then'][0]}", "Now 0.5"]
    screenshot(page, "diff-table")


def test_a_review_shows_the_sub_workflow_that_goes_live_and_no_other_does(page, api):
    api.ok("PUT", "/workflows/child", loan())
    asking = call("ask", "child", income=value(100), debt=value(35))
    workflow = api.create(canvas([START, asking, end()]))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", "/workflows/child", loan(0.3))

    page.goto(f".{workflow}/history")
    press(page, "Publish")
    review = page.get_by_role("dialog")
    changes = review.get_by_role("region", name="What changes")
    expect(changes).to_contain_text("The sub-workflow child goes from version 1 to version 2")
    expect(changes.locator("ins")).to_contain_text("< 0.3")
    expect(changes).not_to_contain_text("No changes")
    screenshot(page, "publish-pins")

    api.ok("PUT", "/workflows/child", loan(0.2))
    press(review, "Publish version 1")
    expect(review.get_by_role("alert")).to_contain_text("has changed since the review")
    expect(changes.locator("ins")).to_contain_text("< 0.2")
    assert api.ok("GET", f"{workflow}?published=true")["pins"]["workflows"] == {"child": 1}
    press(review, "Publish version 1")
    expect(review).to_have_count(0)
    assert api.ok("GET", f"{workflow}?published=true")["pins"]["workflows"] == {"child": 3}


def test_going_back_over_a_colleagues_newer_publication_names_it_and_asks(page, api, installation):
    workflow = api.create(loan())
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    page.goto(f".{workflow}/history?version=1")
    expect(page.get_by_role("button", name="Version 1 Published")).to_be_visible()
    colleague = installation.new_user(api, "colleague", "editor")
    colleague.ok("PUT", workflow, loan(0.3))
    colleague.ok("POST", f"{workflow}/publish", {"version": 2, "reason": "A hot fix"})

    press(page, "Publish")
    review = page.get_by_role("dialog")
    expect(review).to_contain_text("It would replace a newer version, 2")
    expect(review).to_contain_text("colleague published version 2")
    expect(review.get_by_role("button", name="Publish version 1")).to_be_disabled()
    review.get_by_label("Replace the newer version 2").check()
    press(review, "Publish version 1")
    expect(review).to_have_count(0)
    assert api.ok("GET", workflow)["published_version"] == 1
