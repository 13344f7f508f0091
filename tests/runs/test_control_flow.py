from itertools import permutations

import pytest

from tests.canvases import (
    START,
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    on,
    path,
    pause,
    post,
    state,
    value,
)
from tests.installation import eventually
from tests.outside import Reply
from tests.runs.support import answer, calls, keys, run_of, statuses


@pytest.mark.parametrize("order", list(permutations("abc")))
def test_a_join_runs_once_with_the_same_inputs_in_every_finishing_order(api, outside, order):
    gates = {name: outside.hold(f"/{name}") for name in "abc"}
    writers = [
        each | {"writes": {"state.log": path(f"nodes.{each['id']}.body.path")}}
        for each in calls(outside, *"abc")
    ]
    nodes = [START, *writers, post("join", f"{outside.url}/join", path("state.log"))]
    edges = [edge for name in "abc" for edge in chain("start", name, "join")]
    run = api.run(
        api.create(canvas(nodes, edges, state=state(log={"default": [], "reducer": "append"}))), wait=False
    )
    for name in order:
        gates[name].set()
        eventually(lambda name=name: statuses(api, run)[name] == "succeeded")
    assert api.await_run(run, "succeeded")["path"] == ["start", "a", "b", "c", "join"]
    assert [call.json for call in outside.calls["/join"]] == [["/a", "/b", "/c"]]


@pytest.mark.parametrize(("status", "taken", "skipped"), [(200, "fine", "mend"), (500, "mend", "fine")])
def test_error_edges_obey_the_join_rule_and_a_skipped_node_makes_no_call(
    api, outside, status, taken, skipped
):
    outside.script("/try", Reply(status))
    edges = chain("try", "fine", "join") + on("try", error="mend") + chain("mend", "join")
    run = run_of(api, calls(outside, "try", "fine", "mend", "join"), edges)
    assert outside.count(f"/{taken}", f"/{skipped}", "/join") == [1, 0, 1]
    assert (run["status"], statuses(api, run)[skipped]) == ("succeeded", "skipped")


def test_a_failure_interrupts_the_other_branches(api, outside):
    outside.hold("/slow")
    outside.script("/bad", Reply(400))
    run = run_of(api, [*calls(outside, "slow", "bad"), pause("ask")], [])
    assert (run["error"]["node_id"], run["waiting"], api.ok("GET", "/waits")["items"]) == ("bad", [], [])
    assert statuses(api, run) == {"ask": "cancelled", "bad": "failed", "slow": "cancelled"}


def echoing(outside, **config):
    nodes = [
        each_of("each", path("input.items"), collect=path("nodes.echo.body.got"), **config),
        *inside("each", post("echo", f"{outside.url}/echo", path("context.item"))),
        end(results=path("nodes.each.results"), errors=path("nodes.each.errors")),
    ]
    return canvas(nodes, chain("each", "done"), input=fields(items={}))


@pytest.mark.parametrize(("count", "concurrency"), [(0, 1), (1, 1), (40, 1), (0, 64), (1, 64), (1000, 64)])
def test_isolated_rounds_give_equal_lists_at_any_concurrency(api, outside, count, concurrency):
    items = list(range(count))
    run = api.await_run(api.run(api.create(echoing(outside, concurrency=concurrency)), {"items": items}))
    assert run["output"]["results"] == items
    assert len(set(keys(outside, "/echo"))) == len(outside.calls["/echo"]) == count


def test_no_more_rounds_are_under_way_than_the_concurrency(api, outside):
    gate = outside.hold("/echo")
    run = api.run(
        api.create(echoing(outside, concurrency=3)), {"items": dict.fromkeys("abcde", 1)}, wait=False
    )
    eventually(lambda: outside.count("/echo") == [3])
    assert [step["rounds"] for step in api.steps(run, node_id="echo")] == [[0], [1], [2]]
    gate.set()
    assert api.await_run(run)["output"]["results"] == [1] * 5


@pytest.mark.parametrize(("on_error", "failed_items"), [("fail", None), ("skip", []), ("collect", ["b"])])
def test_a_failed_round_fails_is_skipped_or_is_collected(api, outside, on_error, failed_items):
    outside.script("/echo", *[lambda call: Reply(400 if call.json == "b" else 200, {"got": call.json})] * 3)
    run = api.run(api.create(echoing(outside, on_error=on_error)), {"items": ["a", "b", "c"]})
    if failed_items is None:
        assert run["error"]["message"].startswith("In round 1 at echo:")
    else:
        assert run["output"]["results"] == ["a", "c"]
        assert [error["item"] for error in run["output"]["errors"]] == failed_items


def test_a_sub_workflow_may_call_and_ask_and_its_values_cross_unchanged(api, outside):
    child = [
        post("echo", f"{outside.url}/echo", path("input.x")),
        pause("ask"),
        end(x=path("nodes.echo.body.got")),
    ]
    api.ok("PUT", "/workflows/child", canvas(child, input=fields(x={})))
    items = [None, "null", 1.0, {"b": [], "a": {}}]
    nodes = [
        each_of("each", value(items), collect=path("nodes.inner.x")),
        *inside("each", call("inner", "child", x=path("context.item"))),
        end(results=path("nodes.each.results")),
    ]
    run = run_of(api, nodes, chain("each", "done"))
    api.ok("PUT", "/workflows/child", canvas([end(x=value("changed"))]))
    assert sorted((wait["calls"], wait["rounds"]) for wait in run["waiting"]) == [
        (["inner"], [n]) for n in range(4)
    ]
    for wait in reversed(run["waiting"]):
        answer(api, wait)
    assert repr(api.await_run(run)["output"]["results"]) == repr(items)


def test_the_waits_of_a_failed_sub_workflow_are_withdrawn_while_the_run_goes_on(api, outside):
    gate = outside.hold("/bad")
    outside.script("/bad", Reply(400))
    api.ok("PUT", "/workflows/child", canvas([pause("ask"), *calls(outside, "bad")], []))
    run = run_of(api, [call("inner", "child"), pause("mend")], on("inner", error="mend"), wait=False)
    [dropped] = eventually(lambda: api.ok("GET", "/waits")["items"])
    gate.set()
    assert [wait["node_id"] for wait in api.await_run(run, "waiting")["waiting"]] == ["mend"]
    body = {"waiting_id": dropped["id"], "outcome": "approved"}
    assert (
        api.refused(409, "wait_closed", "POST", f"/runs/{run['id']}/answers", body)["closed_as"]
        == "withdrawn"
    )
