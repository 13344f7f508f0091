from datetime import UTC, datetime

import pytest

from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.backtest import Recorded
from edgewise_core.running.backtest import backtest as replay
from edgewise_core.running.behaviour import Result
from edgewise_core.running.journal import Settled
from edgewise_core.running.rehearsal import CONTEXT
from edgewise_core.running.results import StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.values.limits import Limits
from tests.canvases import (
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    loan,
    node,
    on,
    path,
    pause,
    post,
    value,
)
from tests.foresight.support import program_of
from tests.installation import eventually
from tests.outside import Reply
from tests.runs.support import answer, calls


def backtest(api, workflow, document, **options):
    api.ok("PUT", workflow, document)
    return api.ok("POST", f"{workflow}/backtests", options)


def counts(test):
    return test["unchanged"], test["changed"], test["undetermined"]


def test_a_repeated_request_gets_the_first_ones_backtest(api):
    backtests, once = f"{api.create(loan())}/backtests", {"Idempotency-Key": "once"}
    first = api.ok("POST", backtests, {}, headers=once)
    assert api.ok("POST", backtests, {}, headers=once) == first != api.ok("POST", backtests, {})
    api.refused(422, "idempotency_key_reused", "POST", backtests, {"last": 1}, headers=once)


def test_it_names_the_runs_that_would_change_and_where(api):
    workflow = api.create(loan())
    runs = {debt: api.run(workflow, {"income": 100, "debt": debt}) for debt in (10, 30, 35, 50)}
    api.run(workflow, {"income": 0, "debt": 1})
    api.run(workflow, {"income": 100, "debt": 35}, dry_run=True)
    test = backtest(api, workflow, loan(limit=0.3))
    assert (test["total"], counts(test)) == (5, (3, 2, 0))
    assert [
        (run["run_id"], run["node_id"], run["old_output"], run["new_output"]) for run in test["runs"]
    ] == [(runs[debt]["id"], "low", {"result": "approve"}, {"result": "decline"}) for debt in (35, 30)]
    assert counts(api.ok("POST", f"{workflow}/backtests", {"last": 3})) == (2, 1, 0)

    narrower = loan() | {
        "contract": {"input": fields(income={"type": "number", "minimum": 1}, debt="number")}
    }
    [shift] = backtest(api, workflow, narrower)["shifts"]
    assert (shift["old_status"], shift["new_status"], shift["count"]) == ("failed", "refused", 1)


def test_results_and_answers_are_reused_only_for_the_same_call(api, outside):
    outside.script("/a", Reply(500))
    fetch, mend, pay = calls(outside, "a", "mend", "pay")
    edges = on("a", error="mend") + chain("mend", "ask", "pay")
    workflow = api.create(canvas([fetch, mend, pause("ask"), pay], edges))
    answer(api, api.run(workflow)["waiting"][0], wait=True)

    def verdict(nodes, edges):
        runs = backtest(api, workflow, canvas(nodes, edges))["runs"]
        return [(run["verdict"], run["node_id"]) for run in runs]

    renamed = on("a", error="mend") + chain("mend", "review", "pay")
    assert verdict([fetch, mend, pause("review", mode="approval"), pay], renamed) == []
    assert verdict([fetch, mend, pause("ask", approvers=["x"]), pay], edges) == [("undetermined", "ask")]
    assert verdict([fetch, post("mend", f"{outside.url}/mend", value(1)), pause("ask"), pay], edges) == [
        ("undetermined", "mend")
    ]
    twice = on("a", error="mend") + chain("mend", "second", "ask", "pay")
    assert verdict([fetch, mend, pause("second"), pause("ask"), pay], twice) == [("undetermined", "second")]
    assert verdict([fetch, mend, pause("ask")], edges[:-1]) == [("changed", "pay")]
    assert outside.count("/a", "/mend", "/pay") == [1, 1, 1]


def test_a_change_in_a_sub_workflow_shows_although_the_caller_is_published(api):
    api.ok("PUT", "/workflows/child", loan())
    nodes = [
        each_of("each", value([10, 35]), collect=path("nodes.inner.result")),
        *inside("each", call("inner", "child", income=value(100), debt=path("context.item"))),
        end(all=path("nodes.each.results")),
    ]
    workflow = api.create(canvas(nodes, chain("each", "done")))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.run(workflow)
    api.ok("PUT", "/workflows/child", loan(limit=0.3))
    [run] = api.ok("POST", f"{workflow}/backtests", {})["runs"]
    assert (run["node_id"], run["step"]) == ("each", {"node_id": "low", "calls": ["inner"], "rounds": [1]})


def test_a_large_backtest_goes_on_in_the_background(installation, api):
    workflow = api.create(loan())
    run = api.run(workflow, {"income": 100, "debt": 35})
    installation.sql(
        """INSERT INTO executor.runs
        SELECT (json_populate_record(r, json_build_object('id', uuidv7('-1 hour')))).*
        FROM executor.runs r, generate_series(1, 599) WHERE id = $1""",
        run["id"],
    )
    started = backtest(api, workflow, loan(limit=0.3), wait=False)
    assert (started["status"], started["total"], started["replayed"]) == ("running", 600, 0)
    there = f"/backtests/{started['id']}"
    eventually(lambda: api.ok("GET", f"{there}?limit=1")["status"] == "finished")
    first = api.ok("GET", f"{there}?limit=400")
    rest = api.ok("GET", there, params={"cursor": first["next_cursor"]})
    assert (counts(first), len({run["run_id"] for run in first["runs"] + rest["runs"]})) == ((0, 600, 0), 600)
    installation.new_tenant().refused(404, "backtest_not_found", "GET", there)


def test_a_call_that_a_rejection_no_longer_prevents_is_not_passed_over(api, outside):
    nodes = [pause("ask"), *calls(outside, "pay")]
    workflow = api.create(canvas(nodes))
    answer(api, api.run(workflow)["waiting"][0], "rejected", wait=True)
    [run] = backtest(api, workflow, canvas(nodes, []))["runs"]
    assert (run["verdict"], run["node_id"]) == ("undetermined", "pay")


@pytest.mark.parametrize(("wanted", "verdict"), [("string", "unchanged"), ("number", "undetermined")])
def test_a_transformers_result_serves_only_readers_that_want_the_same_shape(wanted, verdict):
    def converting(node_id, kind):
        convert = node(node_id, "llm-transformer", inputs={"input": value("seven")})
        return program_of(canvas([convert, end(n=path(f"nodes.{node_id}.output"))], output=fields(n=kind)))

    said = Settled(at=datetime.now(UTC), key=StepKey((), "convert"), result=Finished({"output": "7"}))
    setup, result = Setup(context=CONTEXT, limits=Limits()), Result("succeeded", "ok", {"n": "7"})
    recorded = Recorded(converting("convert", "string"), {}, setup, [said], result)
    with pytest.raises(StopIteration) as ended:
        next(replay(recorded, converting("renamed", wanted)))
    assert ended.value.value.name == verdict
