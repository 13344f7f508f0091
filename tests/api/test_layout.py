"""Moves that make no version, and taking back one version among later ones."""

from tests.canvases import loan

HERE, THERE = {"x": 8, "y": 16}, {"x": 400, "y": 0}


def update(node_id, **fields):
    return {"op": "update_node", "id": node_id, "set": fields}


def test_a_move_makes_no_version_and_lasts_until_a_version_places_its_node(api):
    workflow = api.create(loan())
    layout, before = f"{workflow}/layout", api.ok("GET", workflow)
    api.ok("PATCH", layout, {"positions": dict.fromkeys(("start", "ratio", "low", "nobody"), HERE)})
    api.ok("PATCH", layout, {"positions": {"start": None, "approve": THERE}})
    assert api.ok("GET", layout)["positions"] == {"ratio": HERE, "low": HERE, "approve": THERE}
    assert api.ok("GET", workflow) == before

    rename = {"op": "rename_node", "id": "ratio", "new_id": "burden"}
    api.ok("POST", f"{workflow}/edits", {"operations": [rename, update("low", position=THERE)]})
    assert api.ok("GET", layout)["positions"] == {"burden": HERE, "approve": THERE}


def test_a_restore_with_merge_takes_back_one_version_and_is_no_copy(api):
    workflow = api.create(loan())
    for node_id in ("low", "approve"):
        api.ok("POST", f"{workflow}/edits", {"operations": [update(node_id, label="New")]})
    saved = api.ok("POST", f"{workflow}/restore", {"version": 1, "base_version": 2, "merge": True})
    assert [node["id"] for node in saved["canvas"]["nodes"] if node.get("label") == "New"] == ["approve"]
    assert api.ok("GET", f"{workflow}/changelog")["changes"][-1]["type"] == "manual"
