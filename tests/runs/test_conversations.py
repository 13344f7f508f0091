"""Runs of one conversation never overwrite what they have not seen."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.canvases import calculation, canvas, end, fields, node, path, pause, state, value
from tests.runs.support import answer, calls

KEPT = {"scope": "conversation"}
SAID = path("input.x")


def remembering(api, target, field):
    nodes = [node("note", writes={target: SAID}), pause("ask")]
    memory = state(kept=field | KEPT, untouched={"default": 0} | KEPT)
    return api.create(canvas(nodes, input=fields(x={}), state=memory))


def begin(api, workflow, said):
    return api.run(workflow, {"x": said}, conversation_id="ours")["waiting"][0]


def held(api, workflow):
    return api.ok("GET", f"{workflow}/conversations/ours")["state"]


@pytest.mark.parametrize("has_call", [False, True])
def test_runs_that_start_together_take_turns(api, outside, has_call):
    count = calculation("next", "add", path("state.n"), value(1)) | {
        "writes": {"state.n": path("nodes.next.result")}
    }
    nodes = [*calls(outside, *["work"] * has_call), count, end(n=path("state.n"))]
    workflow = api.create(canvas(nodes, state=state(n={"default": 0} | KEPT)))
    with ThreadPoolExecutor(5) as pool:
        runs = list(pool.map(lambda _: api.run(workflow, conversation_id="ours"), range(5)))
    assert sorted(api.await_run(run)["output"]["n"] for run in runs) == [1, 2, 3, 4, 5]
    assert (held(api, workflow), len(outside.calls["/work"])) == ({"n": 5}, 5 * has_call)


@pytest.mark.parametrize(("reducer", "both"), [("append", [3, 2]), ("add", 5), ("max", 3)])
def test_a_reducer_keeps_the_writes_of_runs_that_overlap(api, reducer, both):
    workflow = remembering(api, "state.kept", {"reducer": reducer})
    early, late = begin(api, workflow, 2), begin(api, workflow, 3)
    assert [answer(api, wait, wait=True)["status"] for wait in (late, early)] == ["succeeded"] * 2
    assert held(api, workflow) == {"kept": both, "untouched": 0}


@pytest.mark.parametrize("is_retried", [False, True])
def test_a_run_fails_rather_than_replace_what_it_has_not_seen(api, is_retried):
    workflow = remembering(api, "state.kept", {})
    early = begin(api, workflow, "early")
    if is_retried:
        answer(api, early, "rejected", wait=True)
    answer(api, begin(api, workflow, "late"), wait=True)
    if is_retried:
        [early] = api.ok("POST", f"/runs/{early['run_id']}/retry", {"wait": True})["waiting"]
    lost = answer(api, early, wait=True)
    assert (lost["status"], lost["error"]["code"], lost["output"]) == (
        "failed",
        "conversation_conflict",
        None,
    )
    assert held(api, workflow)["kept"] == "late"
    api.refused(409, "not_retryable", "POST", f"/runs/{lost['id']}/retry", {})


def test_another_version_neither_drops_nor_resets_what_is_remembered(api):
    workflow = remembering(api, "state.kept", {})
    answer(api, begin(api, workflow, "text"), wait=True)
    api.ok("PUT", workflow, canvas([end()], state=state(other={"default": 1} | KEPT)))
    api.run(workflow, conversation_id="ours")
    assert held(api, workflow) == {"kept": "text", "untouched": 0, "other": 1}
    api.ok("PUT", workflow, canvas([end()], state=state(kept={"type": "number"} | KEPT)))
    api.refused(409, "invalid_conversation", "POST", f"{workflow}/runs", {"conversation_id": "ours"})
