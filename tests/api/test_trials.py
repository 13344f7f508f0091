import pytest

from tests.canvases import loan

RATIO = {
    "id": "ratio",
    "type": "calculation",
    "config": {"operator": "divide"},
    "inputs": {"operands": {"array": [{"path": "nodes.fetch.body.debt"}, {"path": 'input["Net income"]'}]}},
}
WHEN_HIGH = {"left": {"path": "state.totals.net"}, "op": "gt", "right": {"value": 10}}


def tried(api, node, values):
    return api.ok("POST", "/trials", {"node": node, "values": values})


def test_a_node_reads_literals_in_place_of_its_paths(api):
    trial = tried(api, RATIO, {"nodes.fetch.body.debt": 1, 'input["Net income"]': 4})
    assert (trial["status"], trial["inputs"], trial["outputs"]) == (
        "succeeded",
        {"operands": [1, 4]},
        {"result": 0.25},
    )
    assert tried(api, RATIO, {"nodes.fetch.body.debt": 1})["error"]["code"] == "missing_value"


@pytest.mark.parametrize(("net", "outcome"), [(11, "high"), (10, "otherwise")])
def test_a_branch_needs_no_edges(api, net, outcome):
    node = {"id": "c", "type": "condition", "config": {"branches": [{"outcome": "high", "when": WHEN_HIGH}]}}
    assert tried(api, node, {"state.totals": {"net": net}})["outcome"] == outcome


def test_an_effect_really_runs(api):
    source = "def main(inputs):\n    print('doubling')\n    return {'twice': inputs['n'] * 2}"
    node = {
        "id": "c",
        "type": "code",
        "config": {"source": source},
        "inputs": {"n": {"path": "context.item"}},
    }
    trial = tried(api, node, {"context.item": 21})
    assert trial["outputs"] == {"twice": 42}
    assert "doubling" in "".join(trial["notes"])


def test_an_end_and_a_sub_workflow_can_be_tried_and_leave_no_run(api):
    end = {"id": "e", "type": "end", "config": {"outcome": "approved"}, "inputs": {"x": {"value": 1}}}
    assert tried(api, end, {})["outcome"] == "approved"
    workflow = api.create(loan())
    inputs = {"income": {"value": 10}, "debt": {"value": 1}}
    call = {"id": "s", "type": "sub_workflow", "config": {"workflow_id": workflow.split("/")[2]}}
    trial = tried(api, call | {"inputs": inputs}, {})
    assert api.ok("GET", f"{workflow}/runs")["items"] == []
    assert trial["outputs"] == api.run(workflow, {"income": 10, "debt": 1})["output"]


@pytest.mark.parametrize(
    ("node_type", "code"),
    [("pause", "cannot_be_tried"), ("loop", "cannot_be_tried"), ("calculation", "invalid_workflow")],
)
def test_what_cannot_be_tried_is_refused(api, node_type, code):
    api.refused(422, code, "POST", "/trials", {"node": {"id": "n", "type": node_type}})


def test_an_assignment_starts_from_the_given_state(api):
    add = {"target": {"path": "state.total"}, "operation": "add", "value": {"path": "input.amount"}}
    node = {"id": "a", "type": "variable_assignment", "config": {"assignments": [add]}}
    trial = tried(api, node, {"state.total": 2, "input.amount": 3})
    assert trial["status"] == "succeeded"
    assert "5" in str(trial["outputs"])
