import pytest
from playwright.sync_api import expect

from tests.canvases import START, calculation, canvas, chain, each_of, end, fields, inside, loan, path, value
from tests.console.editing import Editor, routes

pytestmark = pytest.mark.slow


def test_a_duplicated_iteration_has_its_own_contents(page, api):
    double = calculation("double", "multiply", path("context.item"), value(2))
    more = calculation("more", "add", path("nodes.double.result"), value(1))
    each = each_of("each", path("input.items"), collect=path("nodes.more.result"))
    nodes = [START, each, *inside("each", double, more), end()]
    edges = chain("start", "each", "done") + chain("double", "more")
    editor = Editor(page, api, api.create(canvas(nodes, edges, input=fields(items="array"))))
    editor.open("each")
    editor.field("Name").fill("Prices")
    editor.menu("Node actions", "Duplicate")
    stored = editor.saved("Duplicated")
    copy, inner = stored["nodes"]["each_2"], stored["nodes"]["more_2"]
    assert (copy["label"], copy["config"]["collect"]) == ("Prices 2", path("nodes.more_2.result"))
    assert (inner["parent"], inner["inputs"]["operands"]["array"][0]) == (
        "each_2",
        path("nodes.double_2.result"),
    )
    assert routes(stored) >= {("double", None, "more"), ("double_2", None, "more_2")}


def test_nodes_are_pasted_into_another_workflow_with_the_inputs_that_they_read(page, api):
    source = Editor(page, api, api.create(loan()))
    source.node("Debt ratio").click()
    source.node("low").click(modifiers=["Control"])
    page.keyboard.press("Control+c")
    expect(page.get_by_text("Copied 2 nodes")).to_be_visible()

    other = calculation("ratio", "add", value(1), value(2))
    target = Editor(page, api, api.create(canvas([START, other], input=fields(debt="integer"))))
    page.keyboard.press("Control+v")
    stored = target.saved("Pasted 2 nodes")
    expect(page.get_by_text("Pasting also added the input income")).to_be_visible()
    assert stored["contract"]["input"]["properties"] == {
        "debt": {"type": "integer"},
        "income": {"type": "number"},
    }
    assert stored["nodes"]["low"]["config"]["branches"][0]["when"]["left"] == path("nodes.ratio_2.result")
    assert ("ratio_2", None, "low") in routes(stored)


def test_a_pasted_node_does_not_read_a_stranger_that_has_its_sources_id(page, api):
    Editor(page, api, api.create(loan())).open("low")
    page.keyboard.press("Control+c")
    target = Editor(page, api, api.create(canvas([START, calculation("ratio", "add", value(1), value(2))])))
    page.keyboard.press("Control+v")
    when = target.saved("Pasted low")["nodes"]["low"]["config"]["branches"][0]["when"]
    assert when["left"] == path("nodes.ratio_not_copied.result")
