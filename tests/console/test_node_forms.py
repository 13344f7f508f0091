"""No edit in a node's form changes a decision unasked."""

import pytest
from playwright.sync_api import expect

from tests.canvases import START, chain, end, fields, node, on, path, value
from tests.console.browsing import assert_accessible, screenshot
from tests.console.editing import Editor, routes


def branch(outcome, op, limit):
    return {"outcome": outcome, "when": {"left": path("input.kg"), "op": op, "right": value(limit)}}


CONDITION = node(
    "size", "condition", config={"branches": [branch("heavy", "gt", 50), branch("tiny", "lt", 1)]}
)
CLASSIFIER = node("size", "question_classifier", config={"categories": ["heavy", "tiny"]})


@pytest.fixture
def parcels(page, api):
    def open_with(chooser):
        nodes = [START, chooser, *(end(name, by=value(name)) for name in ("freight", "letter"))]
        edges = chain("start", "size") + on("size", heavy="freight", tiny="letter")
        canvas = {"contract": {"input": fields(kg="number")}, "nodes": nodes, "edges": edges}
        editor = Editor(page, api, api.create(canvas))
        editor.open("size")
        return editor

    return open_with


def leads(canvas):
    return {(outcome, target) for source, outcome, target in routes(canvas) if source == "size"}


def name(editor, *outcomes):
    for index, outcome in enumerate(outcomes):
        editor.field("Outcome").nth(index).fill(outcome)


@pytest.mark.parametrize(("chooser", "noun"), [(CONDITION, "Branch"), (CLASSIFIER, "Category")])
def test_a_branch_keeps_its_edge_when_it_is_moved_and_renamed(parcels, chooser, noun):
    editor = parcels(chooser)
    editor.button(f"Move {noun} 2 up").click()
    name(editor, "small", "big")
    assert leads(editor.save()) == {("small", "letter"), ("big", "freight")}
    name(editor, "big", "small")
    assert leads(editor.save()) == {("big", "letter"), ("small", "freight")}

    editor.button(f"Remove {noun} 2").click()
    editor.button(f"Add {noun.lower()}").click()
    name(editor, "big", "small")
    expect(editor.inspector).to_contain_text("Saving removes the edge to freight.")
    screenshot(editor.page, f"editor-{noun.lower()}")
    assert_accessible(editor.page)
    name(editor, "small", "other")
    saved = editor.save()
    assert leads(saved) == {("small", "letter")}
    assert "key" not in str(saved["nodes"]["size"]["config"])


def test_branches_that_share_an_outcome_share_its_edge(parcels):
    editor = parcels(CONDITION)
    name(editor, "", "tiny")
    editor.button("Save").click()
    expect(editor.inspector).to_contain_text("A branch has no outcome.")
    name(editor, "tiny", "tiny")
    assert leads(editor.save()) == {("tiny", "letter")}
    name(editor, "odd", "tiny")
    assert leads(editor.save()) == {("odd", "letter"), ("tiny", "letter")}


def test_a_cleared_number_is_not_saved(parcels, page, api):
    editor = parcels(CONDITION)
    limit = editor.field("Right side").first
    for typed in ("", "1e"):
        limit.fill("")
        page.keyboard.type(typed)
        editor.button("Save").click()
        expect(editor.inspector).to_contain_text("A number is missing.")
        expect(limit).to_have_attribute("aria-invalid", "true")
    assert api.ok("GET", editor.workflow)["version"] == 1
    limit.fill("80")
    assert editor.save()["nodes"]["size"]["config"]["branches"][0] == branch("heavy", "gt", 80)

    editor.button("Add branch").click()
    editor.pick("Left side: Choose", "kg")
    expect(editor.field("Right side").last).to_have_value("")
