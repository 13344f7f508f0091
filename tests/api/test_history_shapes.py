"""The replies that programs written against the versioning API rely on, field by field."""

import pytest

from tests.api.contract import call_within_contract
from tests.canvases import ANALYZE, clone, node

WORKFLOW = "/workflows/{workflow_id}"
EDGE = {"id": "edge_1", "source": "clone", "target": "analyze"}
FIRST_WORDING = {"verb": "connects-to", "confidence": 0.75}
WORDING = {"verb": "outputs", "source_output": str, "target_input": str, "confidence": 0.98}
USER = "5f0c1b9e-3d52-4a7e-9a41-2c8e6d7b1f30"


def like(actual, shape):
    """`actual` cut down to what the shape has. A type in the shape stands for any value of it."""
    if isinstance(shape, dict) and isinstance(actual, dict):
        return {key: like(actual[key], part) for key, part in shape.items() if key in actual}
    if isinstance(shape, list) and isinstance(actual, list) and len(actual) == len(shape):
        return list(map(like, actual, shape))
    return shape if isinstance(shape, type) and isinstance(actual, shape) else actual


@pytest.fixture
def send(api):
    """On a workflow whose one edge was first worded by hand, and then left to the server."""

    def call(method, route, body=None, **params):
        return call_within_contract(
            api, method, WORKFLOW + route, body, params, workflow_id="workflow-1", edge_id="edge_1"
        )

    first = EDGE | {"relation_label": "Clone → Analyze", "relation_wording": FIRST_WORDING}
    call("put", "", {"nodes": [clone(), ANALYZE], "edges": [first], "user_id": "system"})
    call("put", "", {"edges": [EDGE], "user_id": "reviewer", "change_reason": "Refined"})
    return call


def test_update_with_auto_reason(send):
    nodes = [clone(), ANALYZE, node("scan", "security-scan")]
    body = {
        "nodes": nodes,
        "edges": [EDGE],
        "auto_reason": True,
        "change_reason": "Added a scan",
        "user_id": USER,
    }
    added = {"source": "clone", "target": "scan", "relation_wording": WORDING}
    info = {
        "version_number": 3,
        "created_at": str,
        "created_by": USER,
        "change_reason": "Added a scan",
        "change_type": "auto_reasoned",
    }
    shape = {
        "id": "workflow-1",
        "version": 3,
        "canvas": {"nodes": list, "edges": list},
        "version_info": info,
        "relation_updates": {"added": [added], "removed": [], "modified": []},
        "suggested_edges": [],
        "reasoning": str,
        "confidence": 0.98,
        "relation_wordings": [added],
    }
    assert like(send("put", "", body), shape) == shape


def test_relation_versions(send):
    snapshot = {
        "relation_type": "data-flow",
        "relation_label": "Clone → Analyze",
        "relation_wording": FIRST_WORDING,
    }
    versions = [
        {
            "version_num": 1,
            "operation": "CREATE",
            "snapshot": snapshot,
            "changed_at": str,
            "changed_by": "system",
            "fields_changed": list,
        },
        {
            "version_num": 2,
            "operation": "UPDATE",
            "snapshot": {"relation_wording": WORDING},
            "fields_changed": ["relation_label", "relation_wording"],
        },
    ]
    shape = {"edge_id": "edge_1", "workflow_id": "workflow-1", "source": "clone", "target": "analyze"}
    shape |= {"versions": versions, "total_versions": 2, "current_version": 2}
    assert like(send("get", "/relations/{edge_id}/versions"), shape) == shape


def test_relation_diff(send):
    request = {"edge_id": "edge_1", "from_version": 1, "to_version": 2}
    modified = {"relation_wording": {"old": FIRST_WORDING, "new": WORDING}}
    shape = request | {
        "source": "clone",
        "target": "analyze",
        "diff": {"added_fields": dict, "removed_fields": dict, "modified_fields": modified},
        "change_timeline": [
            {"version": 1, "confidence": 0.75, "changed_at": str},
            {"version": 2, "confidence": 0.98},
        ],
        "editors_involved": ["system", "reviewer"],
    }
    assert like(send("post", "/relations/diff", request), shape) == shape


@pytest.mark.parametrize("when", [{"at_version": 2}, {"as_of": "2999-09-05T10:00:00Z"}])
def test_point_in_time(send, when):
    relation = EDGE | {
        "relation_type": "data-flow",
        "relation_label": str,
        "relation_wording": WORDING,
        "version": 2,
    }
    shape = {
        "workflow_id": "workflow-1",
        "version": 2,
        "as_of_timestamp": str,
        "canvas": {"nodes": list, "edges": list},
        "relations": [relation],
        "metadata": {
            "version_number": 2,
            "created_at": str,
            "changed_by": "reviewer",
            "change_reason": "Refined",
        },
    }
    assert like(send("get", "", **when), shape) == shape


def test_bulk_import(send):
    worded = {
        "relation_type": "data-flow",
        "relation_wording": {"verb": "outputs", "source_output": "result (string)"},
    }
    body = {
        "canvas": {
            "nodes": [node("n1"), node("n2"), node("n3")],
            "edges": [{"id": "e", "source": "n1", "target": "n2"}],
        },
        "relations": [
            {"source": "n1", "target": "n2", **worded},
            {"id": "new", "source": "n2", "target": "n3"},
        ],
        "change_reason": "From another system",
    }
    counts = {"imported_nodes": 3, "imported_edges": 2}
    shape = {
        "workflow_id": "workflow-1",
        "version": 3,
        "canvas": {"edges": [worded, {"id": "new"}]},
        "relations": {"e": worded, "new": {"relation_type": "dependency"}},
        "import_metadata": counts
        | {"validation_status": "success", "indexing_status": "queued_for_graph_rag"},
    }
    assert like(send("post", "/import", body), shape) == shape


def test_changelog(send):
    second = {"version": 2, "type": "manual", "timestamp": str, "user": "reviewer", "reason": "Refined"}
    second |= {"reasoner_confidence": None, "changes": {"edges_added": 0, "edges_modified": 1}}
    shape = {
        "workflow_id": "workflow-1",
        "total_versions": 2,
        "changes": [{"version": 1, "type": "created"}, second],
    }
    assert like(send("get", "/changelog"), shape) == shape
