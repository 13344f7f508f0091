import copy

import pytest

from edgewise_core.canvas.ports import Port, fits
from tests.canvases import (
    ANALYZE,
    REPORT,
    SCAN,
    START,
    below,
    canvas,
    chain,
    clone,
    fields,
    loan,
    node,
    on,
    path,
    value,
)
from tests.core.support import completed, diagnostics


def binding(document, node_id, port="path"):
    found = next(each for each in completed(document)["nodes"] if each["id"] == node_id)
    return found.get("inputs", {}).get(port)


def test_the_review_chain_is_bound_and_worded():
    review = canvas([clone(), ANALYZE, SCAN, REPORT])
    assert binding(review, "scan") == path("nodes.clone.path")
    outputs = ("issues", "metrics", "severity")
    assert binding(review, "report", "report_data") == {
        "object": {name: path(f"nodes.scan.{name}") for name in outputs}
    }
    direct, order, bundle = completed(review)["edges"]
    assert direct["relation_label"] == "Clone outputs path → Analyze requires path"
    assert direct["relation_wording"]["target_input"] == "path (string, required): Folder to analyze"
    kinds = [(e["relation_type"], e["relation_wording"]["connection_type"]) for e in (direct, order, bundle)]
    assert kinds == [("data-flow", "direct-map"), ("dependency", "sequence"), ("data-flow", "bundle")]
    assert diagnostics(review) == []


def test_a_branch_is_worded_with_its_condition():
    taken, not_taken = (edge["relation_wording"]["notes"] for edge in completed(loan())["edges"][2:])
    assert taken == "Taken if nodes.ratio.result is less than 0.4."
    assert not_taken == "Taken unless nodes.ratio.result is less than 0.4."


def test_the_nearest_ancestor_wins_over_a_farther_one_and_over_the_input():
    document = canvas([clone("far"), clone("near"), node("gap"), SCAN], input=fields(path="string"))
    assert binding(document, "scan") == path("nodes.near.path")


def test_a_concurrent_branch_always_runs():
    edges = chain("start", "clone", "scan") + chain("start", "other", "scan")
    assert binding(canvas([START, clone(), node("other"), SCAN], edges), "scan") == path("nodes.clone.path")


@pytest.mark.parametrize(
    "edges",
    [
        on("test", yes="clone", no="scan") + chain("clone", "scan"),
        chain("test", "clone", "scan") + on("clone", error="scan"),
    ],
)
def test_an_ancestor_that_may_not_have_succeeded_is_passed_over(edges):
    document = canvas(
        [below("test", "input.n", 1), clone(), SCAN], edges, input=fields(n="number", path="string")
    )
    assert binding(document, "scan") == path("input.path")


def test_a_tie_is_left_to_the_author():
    document = canvas([clone("a"), clone("b"), SCAN], chain("a", "scan") + chain("b", "scan"))
    assert binding(document, "scan") is None
    assert [found.code for found in diagnostics(document)] == ["ambiguous_input"]


def test_completing_again_changes_nothing():
    once = completed(canvas([clone(), ANALYZE, SCAN, REPORT]))
    assert completed(once) == completed(once, once) == once


@pytest.mark.parametrize("keeps_marks", [True, False])
def test_what_was_derived_follows_later_edits(keeps_marks):
    first = completed(canvas([clone(), ANALYZE]))
    edited = copy.deepcopy(first)
    edited["nodes"] += [clone("second")]
    edited["nodes"][1]["label"] = "Inspect"
    edited["edges"][0]["source"] = "second"
    for part in () if keeps_marks else (*edited["nodes"], *edited["edges"]):
        part.pop("derived", None)
    second = completed(edited, first)
    assert second["nodes"][1]["inputs"] == {"path": path("nodes.second.path")}
    assert second["edges"][0]["relation_label"] == "Second outputs path → Inspect requires path"


def test_a_stale_copy_does_not_freeze_its_wording():
    first = completed(canvas([clone(), ANALYZE]))
    local = copy.deepcopy(first)
    local["nodes"][1]["label"] = "Inspect"
    second = completed(local, first)
    assert completed(local, second) == second


def test_what_the_author_changed_is_theirs_from_then_on():
    first = completed(canvas([clone(), ANALYZE]))
    edited = copy.deepcopy(first)
    edited["edges"][0]["relation_label"] = "Mine"
    edited["nodes"][1]["inputs"]["path"] = value("/srv/code")
    second = completed(edited, first)
    third = completed(second, second)
    assert (third["edges"][0]["relation_label"], third["nodes"][1]["inputs"]["path"]) == (
        "Mine",
        value("/srv/code"),
    )
    assert third["edges"][0]["relation_type"] == "dependency"


def test_an_edge_keeps_its_id_and_a_new_one_never_takes_a_used_one():
    nodes = [node("a"), node("b"), node("c")]
    first = completed(canvas(nodes, [{"id": "mine", "source": "a", "target": "c"}, *chain("a", "b")]))
    generated = first["edges"][1]["id"]
    second = completed(
        canvas(nodes, [{"id": generated, "source": "b", "target": "c"}, *chain("a", "c"), *chain("a", "b")]),
        first,
    )
    ids = [edge["id"] for edge in second["edges"]]
    assert ids[:2] == [generated, "mine"]
    assert len(set(ids)) == 3


def test_react_flow_fields_fill_ours_and_keep_leading_them():
    nodes = [below("test", "input.n", 1), node("a", data={"label": "One"}), node("b")]
    edges = [
        {"source": "test", "sourceHandle": "yes", "target": "a"},
        {"source": "a", "sourceHandle": "right", "target": "b"},
    ]
    first = completed(canvas(nodes, edges))
    assert (first["nodes"][1]["label"], [edge.get("outcome") for edge in first["edges"]]) == (
        "One",
        ["yes", None],
    )
    edited = copy.deepcopy(first)
    edited["nodes"][1]["data"]["label"], edited["edges"][0]["sourceHandle"] = "Two", "no"
    second = completed(edited, first)
    assert (second["nodes"][1]["label"], second["edges"][0]["outcome"]) == ("Two", "no")


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("integer", "number", True),
        ("number", "integer", False),
        ("string", "object", False),
        ("video", "video", True),
        ("video", "string", False),
        ("video", "audio", False),
        ("video", "any", True),
        ("any", "video", True),
        (
            {"type": "array", "items": {"type": "string"}},
            {"type": "array", "items": {"type": "number"}},
            False,
        ),
        (fields(a="integer", b="string"), fields(a="number"), True),
        (fields(a="number"), fields(a="number", b="string"), False),
    ],
)
def test_which_types_fit(source, target, expected):
    assert fits(Port(type=source).json_schema, Port(type=target).json_schema) is expected


def test_what_is_written_by_hand_is_the_authors_even_if_it_was_once_derived():
    first = completed(canvas([clone(), node("gap"), ANALYZE]))
    edges = [
        {"source": "gap", "target": "analyze", "relation_type": "dependency"},
        *chain("clone", "near", "gap"),
    ]
    nodes = [clone(), clone("near"), node("gap"), ANALYZE | {"inputs": {"path": path("nodes.clone.path")}}]
    second = completed(canvas(nodes, edges), first)
    assert second["nodes"][3] == nodes[3]
    assert "relation_type" not in second["edges"][0]["derived"]
