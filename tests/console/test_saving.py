"""Two tabs on one workflow, undo, and what is or is not a version."""

import re

import pytest
from playwright.sync_api import expect

from tests.canvases import START, canvas, chain, end, fields, loan, node, on, path, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.drawing import press
from tests.console.editing import Editor

pytestmark = pytest.mark.slow


def shipping():
    tests = [
        {"left": path("input.weight"), "op": "gt", "right": value(50)},
        {"left": path("input.country"), "op": "eq", "right": value("DE")},
    ]
    config = {"branches": [{"outcome": "heavy", "when": {"all": tests}}], "otherwise": "light"}
    nodes = [START, node("sort", "condition", label="Sort", config=config), end("freight"), end("post")]
    edges = chain("start", "sort") + on("sort", heavy="freight", light="post")
    return canvas(nodes, edges, input=fields(weight="number", country="string"))


def rule_in(stored):
    return [
        each["right"]["value"] for each in stored["nodes"]["sort"]["config"]["branches"][0]["when"]["all"]
    ]


def limit(editor):
    return editor.field("Right side").first


def country(editor):
    return editor.field("Right side").last


@pytest.fixture
def tabs(page, api):
    workflow = api.create(shipping())
    both = [Editor(each, api, workflow) for each in (page, page.context.new_page())]
    for editor in both:
        editor.open("Sort")
    return both


def test_edits_to_one_condition_are_merged_and_undo_takes_back_only_ones_own(tabs):
    a, b = tabs
    country(b).fill("FR")
    limit(a).fill("80")
    a.save()
    assert rule_in(b.save()) == [80, "FR"]
    expect(limit(b)).to_have_value("80")
    expect(country(a)).to_have_value("FR")

    press(a.page, "Undo")
    assert rule_in(a.saved("Undid")) == [50, "FR"]
    expect(a.button("Undo")).to_be_disabled()
    press(a.page, "Redo")
    assert rule_in(a.saved("Redid")) == [80, "FR"]

    expect(limit(b)).to_have_value("80")
    limit(b).fill("90")
    b.save()
    press(a.page, "Undo")
    expect(a.page.get_by_text("“Edited Sort” stays as it is")).to_be_visible()
    expect(limit(a)).to_have_value("90")


def test_a_conflict_is_shown_side_by_side_and_a_choice_covers_only_what_was_shown(tabs):
    a, b = tabs
    limit(b).fill("60")
    country(b).fill("FR")
    limit(a).fill("80")
    a.save()
    press(b.page, "Save")
    dialog = b.page.get_by_role("dialog")
    conflict = dialog.get_by_role(
        "group", name=re.compile(r"^Sort . heavy . input.weight > 50 . Right side$")
    )
    expect(conflict.get_by_role("radio", name="Theirs, in version 2 80")).not_to_be_checked()
    conflict.get_by_role("radio", name="Yours 60").check()
    screenshot(b.page, "editor-conflict")
    assert_accessible(b.page)

    limit(a).fill("85")
    press(a.page, "Save")
    expect(a.page.get_by_text("Saved as v3")).to_be_visible()
    press(dialog, "Save")
    expect(conflict.get_by_role("radio", name="Theirs, in version 3 85")).to_be_visible()
    conflict.get_by_role("radio", name="Something else").check()
    conflict.get_by_role("spinbutton").fill("70")
    press(dialog, "Save")
    assert rule_in(b.saved("Edited")) == [70, "FR"]


def test_an_edit_after_discarding_ones_own_keeps_the_others(tabs):
    a, b = tabs
    limit(b).fill("60")
    limit(a).fill("80")
    a.save()
    for name in ("Save", "Not now", "Discard mine"):
        press(b.page, name)
    expect(limit(b)).to_have_value("80")
    country(b).fill("FR")
    assert rule_in(b.save()) == [80, "FR"]


def test_editing_a_node_that_was_removed_meanwhile_can_bring_it_back(tabs):
    a, b = tabs
    limit(b).fill("60")
    a.menu("Node actions", "Remove")
    a.saved("Removed Sort")
    press(b.page, "Save")
    dialog = b.page.get_by_role("dialog")
    expect(dialog.get_by_role("radio", name="Theirs, in version 2 Removed")).to_be_visible()
    screenshot(b.page, "editor-conflict-removed")
    dialog.get_by_role("radio", name="Yours").check()
    press(dialog, "Save")
    stored = b.saved("Edited")
    assert (rule_in(stored), len(stored["edges"])) == ([60, "DE"], 3)


def test_cancelling_a_removal_keeps_the_nodes_edits_and_does_not_say_saved(page, api):
    editor = Editor(page, api, api.create(loan()))
    editor.open("Debt ratio")
    editor.field("Name").fill("Burden")
    editor.menu("Node actions", "Remove")
    press(page, "Cancel")
    expect(editor.field("Name")).to_have_value("Burden")
    expect(page.get_by_text("Not saved: Removed")).to_be_visible()


def test_a_drag_is_kept_and_undone_without_a_version_and_the_next_one_takes_it_in(page, api):
    nodes = [each | {"position": {"x": 320 * at, "y": 0}} for at, each in enumerate([START, end()])]
    editor = Editor(page, api, api.create(canvas(nodes)))
    editor.drag(editor.node("done"), page.locator(".react-flow__attribution"))
    moved = editor.saved("Moved done")["nodes"]["done"]["position"]
    assert moved["y"] > 0
    press(page, "Undo")
    assert editor.saved("Undid")["nodes"]["done"]["position"] == {"x": 320, "y": 0}
    press(page, "Redo")
    editor.saved("Redid")
    assert api.ok("GET", editor.workflow)["version"] == 1

    page.reload()
    editor.open("start")
    editor.field("Name").fill("Begin")
    editor.save()
    stored = api.ok("GET", editor.workflow)
    assert (stored["version"], stored["canvas"]["nodes"][1]["position"]) == (2, moved)
    press(page, "Undo")
    assert editor.saved("Undid")["nodes"]["done"]["position"] == moved
