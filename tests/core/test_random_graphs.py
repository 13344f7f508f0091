"""Properties of the walk on random graphs, against a plain reading of the rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Failed
from tests.canvases import below, canvas, effect, node, path, state, value
from tests.core.support import flow, walk

pytestmark = pytest.mark.slow

WAYS_OUT = {"process": [None], "effect": [None, "error"], "choice": ["yes", "no", None]}


@st.composite
def scenarios(draw):
    """A canvas whose nodes are listed in a topological order, and each node's outcome if it runs."""
    ids = draw(st.permutations("abcdefgh"))[: draw(st.integers(2, 8))]
    nodes, edges, outcomes = [], [], {}
    for position, node_id in enumerate(ids):
        kind = draw(st.sampled_from(list(WAYS_OUT)))
        later = st.tuples(st.sampled_from(WAYS_OUT[kind]), st.sampled_from(ids[position + 1 :] or "-"))
        ways = draw(st.lists(later, max_size=3 if ids[position + 1 :] else 0, unique=True))
        edges += [{"source": node_id, "outcome": outcome, "target": target} for outcome, target in ways]
        if kind == "choice":
            outcomes[node_id] = draw(st.sampled_from(["yes", "no"]))
            made = below(node_id, "input.n", 1 if outcomes[node_id] == "yes" else -1)
            made["config"]["may_end"] = True
        else:
            outcomes[node_id] = draw(st.sampled_from(["ok", *(outcome or "ok" for outcome, _ in ways)]))
            made = effect(node_id, {"template": "{{ state.log }}"}) if kind == "effect" else node(node_id)
        nodes.append(
            made | {"join": draw(st.sampled_from(["any", "all"])), "writes": {"state.log": value(node_id)}}
        )
    contract = {
        "state": state(log={"default": [], "reducer": "append"}),
        "output_bindings": {"log": path("state.log")},
    }
    return canvas(nodes, edges, **contract), outcomes


def nodes_that_run(document, outcomes):
    ran = set()
    for each in document["nodes"]:
        taken = [
            edge["source"] in ran
            and (
                edge["outcome"] == outcomes[edge["source"]]
                if edge["outcome"]
                else outcomes[edge["source"]] != "error"
            )
            for edge in document["edges"]
            if edge["target"] == each["id"]
        ]
        if not taken or (all if each["join"] == "all" else any)(taken):
            ran.add(each["id"])
    return ran


def drive(document, outcomes, random):
    going, calls = walk(document, {"n": 0}), []
    while calls.extend(going.advance()) or going.ending is None:
        key = random.choice(list(going.pending))
        going.settle(
            key, Failed("down", "Down.") if outcomes[key.node_id] == "error" else Finished({"output": ""})
        )
    return going.ending, sorted((call.key, call.inputs["prompt"]) for call in calls)


@given(scenarios(), st.randoms(use_true_random=False))
def test_no_result_depends_on_finishing_order_or_list_order(scenario, random):
    document, outcomes = scenario
    ending, calls = drive(document, outcomes, random)
    assert sorted(ending.path) == sorted(nodes_that_run(document, outcomes))
    assert ending.result.output["log"] == [node_id for node_id in ending.path if outcomes[node_id] != "error"]
    assert len({key for key, _ in calls}) == len(calls)

    shuffled = document | {
        key: random.sample(document[key], len(document[key])) for key in ("nodes", "edges")
    }
    assert drive(shuffled, outcomes, random) == (ending, calls)


@given(scenarios())
def test_whatever_is_called_certain_has_happened(scenario):
    document, outcomes = scenario
    ready, ran = flow(document), nodes_that_run(document, outcomes)
    certainty, succeeded = ready.certainty, {node_id for node_id in ran if outcomes[node_id] != "error"}
    assert set(ready.graph.members(certainty.in_every[None])) <= succeeded
    assert succeeded or not certainty.is_written_in("log", None)
    for node_id in ran:
        assert set(ready.graph.members(certainty.ancestors(node_id))) <= succeeded
        if certainty.is_written_before("log", node_id):
            assert succeeded & set(ready.graph.members(ready.graph.ancestors[node_id]))
