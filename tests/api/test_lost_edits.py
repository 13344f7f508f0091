"""A change with no base never undoes what its writer has not read."""

import json

import pytest

from tests.canvases import loan, node


@pytest.fixture
def people(installation, api):
    return [installation.new_user(api, name, "editor") for name in ("ada", "bob")]


def labelled(label):
    return {"operations": [{"op": "update_node", "id": "low", "set": {"label": label}}]}


CHANGES = {
    "label": labelled("Theirs")["operations"],
    "new node": [{"op": "add_node", "node": node("extra")}],
    "removed node": [{"op": "remove_node", "id": "decline"}],
    "new edge": [{"op": "add_edge", "edge": {"source": "start", "target": "low"}}],
    "input": [{"op": "add_variable", "name": "age", "schema": {"type": "number"}, "required": True}],
    "tags": [{"op": "set_details", "tags": ["risk"]}],
}


def test_a_stale_copy_is_refused_whatever_it_would_undo_and_however_it_comes(api, people):
    ada, bob = people
    for operations in CHANGES.values():
        workflow = api.create(loan())
        stale = bob.ok("GET", workflow)["canvas"] | {"description": "Mine"}
        ada.ok("POST", f"{workflow}/edits", {"operations": operations, "force": True})
        for method, route, body in [
            ("PUT", workflow, stale),
            ("POST", f"{workflow}/import", {"canvas": stale}),
            ("POST", f"/imports?workflow_id={workflow.rpartition('/')[2]}", json.dumps(stale).encode()),
        ]:
            problem = bob.refused(409, "version_conflict", method, route, body)
            assert "what ada did in version 2" in problem["detail"]
        assert bob.ok("PUT", workflow, {"description": "Only mine"})["version"] == 3
        bob.refused(409, "version_conflict", "PUT", workflow, stale)
        assert bob.ok("PUT", workflow, stale | {"base_version": 3})["version"] == 4


def test_one_who_has_read_a_change_may_undo_it_and_so_may_its_writer(api, people):
    (ada, bob), workflow = people, api.create(loan(0.4))
    for limit in (0.3, 0.4, 0.3):
        ada.ok("PUT", workflow, loan(limit))
    bob.ok("PUT", workflow, loan(0.3) | {"description": "A copy that has the change"})
    ada.ok("PUT", workflow, loan(0.2))
    bob.ok("GET", workflow, headers={"Edgewise-Unseen": "true"})
    bob.refused(409, "version_conflict", "PUT", workflow, loan(0.3))
    bob.ok("GET", workflow)
    assert bob.ok("PUT", workflow, loan(0.3))["version"] == 7


def test_two_changes_to_one_field_collide_and_two_to_one_list_do_not(api, people):
    (ada, bob), workflow = people, api.create(loan())
    bob.ok("GET", workflow)
    ada.ok("POST", f"{workflow}/edits", {"operations": CHANGES["label"] + CHANGES["input"]})
    problem = bob.refused(409, "version_conflict", "POST", f"{workflow}/edits", labelled("Mine"))
    assert ("/nodes/low/label" in problem["detail"], problem["current_version"]) == (True, 2)
    saved = bob.ok("POST", f"{workflow}/edits", {"operations": [CHANGES["input"][0] | {"name": "term"}]})
    assert saved["canvas"]["contract"]["input"]["required"][-2:] == ["age", "term"]


def test_a_tool_is_held_to_what_its_caller_has_read(api, people):
    (ada, bob), workflow = people, api.create(loan())
    named = {"workflow_id": workflow.rpartition("/")[2]}
    bob.ok("POST", "/tools/get_current_workflow", named)
    ada.ok("POST", f"{workflow}/edits", labelled("Theirs"))
    bob.ok("POST", "/tools/modify_node", named | {"node_id": "ratio", "label": "Elsewhere"})
    mine = named | {"node_id": "low", "label": "Mine"}
    bob.refused(409, "version_conflict", "POST", "/tools/modify_node", mine)
    bob.ok("POST", "/tools/get_current_workflow", named)
    assert bob.ok("POST", "/tools/modify_node", mine)["version"] == 4
