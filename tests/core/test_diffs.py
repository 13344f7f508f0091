"""A diff reads like the change."""

import json

import pytest
from pydantic import TypeAdapter

from edgewise_core.analysis.completion import complete
from edgewise_core.canvas import Canvas
from edgewise_core.changes.diff import diff
from edgewise_core.changes.editing.batch import apply_batch
from edgewise_core.changes.editing.operations import Operation
from edgewise_core.changes.fields import field_changes
from edgewise_core.nodes.catalog import Catalog
from tests.canvases import START, canvas, end, loan, node, value


def saved(document, previous=None):
    return complete(Canvas.model_validate(document), Catalog(), previous)


def edited(previous, *operations, version=2):
    batch = apply_batch(previous, TypeAdapter(list[Operation]).validate_python(operations), version)
    return complete(batch.draft.canvas(), Catalog(), previous)


def rename(old, new):
    return {"op": "rename_node", "id": old, "new_id": new}


def respelt(document, **new_ids):
    text = json.dumps(document)
    for old, new in new_ids.items():
        text = text.replace(f'"{old}"', f'"{new}"').replace(f"nodes.{old}.", f"nodes.{new}.")
    return json.loads(text)


def renames(found):
    return {each.old_id: each.id for each in found.nodes.renamed}


def test_a_rename_is_only_a_rename_however_it_is_made():
    old = saved(loan())
    for new in (edited(old, rename("ratio", "burden")), saved(respelt(loan(), ratio="burden"), old)):
        found = diff(old, new)
        assert found.summary == "Renamed node ratio to burden."
        assert found.counts() == dict.fromkeys(found.counts(), 0) | {"nodes_modified": 1}


def test_renames_are_found_beside_each_other_and_beside_a_change():
    old, new_ids = saved(loan()), {"ratio": "burden", "low": "affordable"}
    found = diff(old, saved(respelt(loan(0.3), **new_ids), old))
    assert renames(found) == new_ids
    assert [(each.id, [(c.old, c.new) for c in each.changes]) for each in found.nodes.modified] == [
        ("affordable", [(0.4, 0.3)])
    ]
    assert not found.edges.added


def test_two_nodes_may_swap_their_ids():
    old = saved(loan())
    one, other = (each.id for each in old.nodes[-2:])
    found = diff(old, edited(old, rename(one, "spare"), rename(other, one), rename("spare", other)))
    assert (renames(found), found.nodes.modified) == ({one: other, other: one}, [])


def test_swapped_edges_and_another_node_are_no_rename():
    old = saved(loan())
    one, other = old.edges[-2:]
    swaps = [
        {"op": "update_edge", "id": a.id, "set": {"target": b.target}}
        for a, b in ((one, other), (other, one))
    ]
    found = diff(old, edited(old, *swaps))
    assert (renames(found), len(found.edges.modified)) == ({}, 2)
    old = saved(canvas([START, end("accept", result=value("yes"))]))
    assert not renames(diff(old, saved(canvas([START, end("refuse", result=value("no"))]), old)))


def test_derived_wording_and_drawing_are_set_aside():
    old = saved(loan())
    changes = {"label": "Burden", "style": {"color": "red"}}
    found = diff(old, edited(old, {"op": "update_node", "id": "ratio", "set": changes}))
    assert found.summary == "Changed node Burden (label); moved node Burden."
    assert found.reworded
    worded = edited(old, {"op": "update_edge", "id": old.edges[0].id, "set": {"relation_label": "Mine"}})
    assert [each.id for each in diff(old, worded).edges.modified] == [old.edges[0].id]


def choice(*branches):
    listed = [{"outcome": outcome, "when": when} for outcome, when in branches]
    return saved(canvas([node("route", "condition", config={"branches": listed})]))


def test_a_branch_that_moves_up_is_a_move():
    a, b, c = ((name, {"formula": f"input.{name}"}) for name in "abc")
    found = diff(choice(a, b, c), choice(a, c, b))
    assert found.summary == "Changed node route (moved branch c)."
    [move] = found.nodes.modified[0].changes
    assert (move.change, move.old_pointer, move.pointer) == (
        "moved",
        "/config/branches/2",
        "/config/branches/1",
    )
    found = diff(choice(a, b), choice(c, a, ("b", {"formula": "false"})))
    assert [(each.change, each.pointer) for each in found.nodes.modified[0].changes] == [
        ("added", "/config/branches/0"),
        ("modified", "/config/branches/2/when/formula"),
    ]


def test_any_to_all_reads_as_that():
    tests = [{"formula": "input.a"}, {"formula": "input.b"}]
    found = diff(choice(("yes", {"any": tests})), choice(("yes", {"all": tests})))
    assert found.summary == "Changed node route (any to all)."
    assert [(each.old, each.new) for each in found.nodes.modified[0].changes] == [("any", "all")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("abc", "xabc", [("added", "/0")]),
        ("abc", "ac", [("removed", "/1")]),
        ("abc", "axc", [("modified", "/1")]),
        ("aa", "ba", [("modified", "/0")]),
        ("abc", "cab", [("moved", "/0")]),
    ],
)
def test_lists_go_by_item(old, new, expected):
    assert [(each.change, each.pointer) for each in field_changes(list(old), list(new))] == expected
