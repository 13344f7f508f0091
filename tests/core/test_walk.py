import pytest

from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.program import InvalidCanvas
from edgewise_core.running.results import Failed, StepKey, Succeeded
from edgewise_core.values.limits import Limits
from tests.canvases import (
    START,
    below,
    calculation,
    call,
    canvas,
    chain,
    effect,
    end,
    fields,
    loan,
    node,
    on,
    path,
    state,
    value,
)
from tests.core.support import run, walk

DIVIDE = calculation("divide", "divide", value(1), path("input.n"))
FORK = chain("start", "a", "done") + chain("start", "b", "done")


def said(text):
    return Finished({"output": text})


def test_a_decision():
    ending = run(loan(), {"income": 100, "debt": 50})
    assert (ending.result, ending.path) == (
        Succeeded("ok", {"result": "decline"}),
        ["start", "ratio", "low", "decline"],
    )


@pytest.mark.parametrize(("join", "expected"), [("any", ["test", "a", "done"]), ("all", ["test", "a"])])
def test_a_join_after_a_choice_runs_once_or_is_skipped(join, expected):
    nodes = [below("test", "input.n", 1), node("a"), node("b"), node("b2"), end() | {"join": join}]
    edges = on("test", yes="a", no="b") + chain("a", "done") + chain("b", "b2", "done")
    assert run(canvas(nodes, edges), {"n": 0}).path == expected


def test_where_a_run_starts():
    nodes, edges = [node("a"), node("b"), node("c")], chain("a", "c") + chain("b", "c")
    assert run(canvas(nodes, edges)).path == ["a", "b", "c"]
    assert run(canvas(nodes, edges, entry="b")).path == ["b", "c"]
    assert run(canvas([START, *nodes], chain("start", "a") + edges)).path == ["start", "a", "c"]


def test_a_failure_ends_the_run_or_takes_the_error_edges():
    nodes = [
        DIVIDE,
        end("fine"),
        end("rescued", why=path("nodes.divide.error.code"), via=path("context.prior_outcome")),
    ]
    failed = run(canvas(nodes[:2]), {"n": 0})
    assert (failed.result.code, failed.result.node_id, failed.path) == (
        "calculation_failed",
        "divide",
        ["divide"],
    )
    rescued = run(canvas(nodes, chain("divide", "fine") + on("divide", error="rescued")), {"n": 0})
    assert (rescued.result.output, rescued.path) == (
        {"why": "calculation_failed", "via": "error"},
        ["divide", "rescued"],
    )


def test_the_output_merges_ends_and_bindings_and_is_checked():
    nodes = [
        START,
        end("a", x=value(1)) | {"config": {"outcome": "late"}},
        end("b", y=path("input.y")) | {"config": {"outcome": "late"}},
    ]
    contract = {
        "outcomes": ["ok", "late"],
        "output": fields(y="number"),
        "output_bindings": {"z": path("nodes.a.x")},
    }
    document = canvas(nodes, chain("start", "b") + chain("start", "a"), **contract)
    assert run(document, {"y": 2}).result == Succeeded("late", {"x": 1, "y": 2, "z": 1})
    assert run(document, {"y": "2"}).result.code == "invalid_output"


@pytest.mark.parametrize(
    ("reducer", "first", "second", "expected"),
    [
        ("append", "x", ["y", "z"], ["x", "y", "z"]),
        ("merge_object", {"a": 1, "b": 1}, {"b": 2}, {"a": 1, "b": 2}),
        ("add", 1, 2, 3),
        ("add", "x", "y", "xy"),
        ("set_union", [1, 2, 1], [2.0, True], [1, 2, True]),
        ("max", 5, 2, 5),
    ],
)
def test_concurrent_writes_are_reduced_in_the_fixed_order(reducer, first, second, expected):
    nodes = [START, node("b", writes={"state.x": value(second)}), node("a", writes={"state.x": value(first)})]
    document = canvas([*nodes, end(x=path("state.x"))], FORK, state=state(x={"reducer": reducer}))
    assert repr(run(document).result.output) == repr({"x": expected})


def test_a_node_sees_only_its_ancestors_writes():
    nodes = [START, node("a", writes={"state.x": value(1)}), end("z", seen=path("state.x"))]
    contract = {"state": state(x={"default": 0}), "output_bindings": {"final": path("state.x")}}
    assert run(canvas(nodes, chain("start", "a") + chain("start", "z"), **contract)).result.output == {
        "seen": 0,
        "final": 1,
    }


def test_a_node_whose_write_is_refused_writes_nothing():
    writes = {"state.a.inner": value(1), "state.b": path("input.b")}
    nodes = [node("w", writes=writes), end(a=path("state.a"))]
    contract = {"state": state(a={"default": {"kept": 0}}, b={"maximum": 5})}
    document = canvas(nodes, chain("w", "done") + on("w", error="done"), **contract)
    assert run(document, {"b": 1}).result.output == {"a": {"kept": 0, "inner": 1}}
    assert run(document, {"b": 9}).result.output == {"a": {"kept": 0}}


def test_values_cross_into_a_sub_workflow_unchanged_and_its_outcome_routes():
    nodes = [
        end(echo=path("input.x"), filled=path("input.y"), where=path("context.workflow_id"))
        | {"config": {"outcome": "odd"}}
    ]
    child = canvas(nodes, outcomes=["ok", "odd"], input={"properties": {"x": {}, "y": {"default": 7}}})
    parent = canvas(
        [call("child", "child", x=value([None, 2.0])), end(got=path("nodes.child"))], on("child", odd="done")
    )
    ending = run(parent, child=child)
    assert repr(ending.result.output["got"]) == repr({"echo": [None, 2.0], "filled": 7, "where": "child"})
    assert ending.path == ["child", "done"]


@pytest.mark.parametrize(("n", "code"), [(0, "calculation_failed"), ("one", "invalid_inputs")])
def test_a_sub_workflow_fails_its_caller(n, code):
    child = canvas([DIVIDE], input=fields(n="number"))
    failure = run(canvas([call("inner", "child", n=path("input.n"))]), {"n": n}, child=child).result
    assert (failure.code, failure.node_id) == (code, "inner")


def test_effects_are_handed_out_with_their_keys_and_settled_in_any_order():
    child = canvas([effect("ask", path("input.q")), end(said=path("nodes.ask.output"))])
    nodes = [
        START,
        effect("a"),
        call("b", "child", q=value("inner")),
        end(a=path("nodes.a.output"), b=path("nodes.b.said")),
    ]
    going = walk(canvas(nodes, FORK), child=child)
    outer, inner = going.advance()
    assert (outer.key, inner.key, inner.inputs) == (
        StepKey((), "a"),
        StepKey(("b",), "ask"),
        {"prompt": "inner"},
    )
    going.settle(inner.key, said("B"))
    going.settle(inner.key, said("a repeat"))
    assert (going.advance(), going.ending) == ([], None)
    going.settle(outer.key, said("A"))
    assert (going.advance(), going.ending.result.output) == ([], {"a": "A", "b": "B"})


def test_a_failed_sub_workflow_drops_its_other_effects():
    child = canvas([effect("a"), effect("b")], [])
    going = walk(canvas([call("inner", "child"), effect("rescue")], on("inner", error="rescue")), child=child)
    first, second = going.advance()
    going.settle(first.key, Failed("timeout", "Too slow."))
    assert [due.key.node_id for due in going.advance()] == ["rescue"]
    assert second.key not in going.pending


def test_a_rejection_cannot_slip_through():
    edges = [{"source": "gate", "target": "done", "relation_type": "dependency"}]
    going = walk(canvas([node("gate", "approve-workflow"), end()], edges))
    going.settle(going.advance()[0].key, Finished(outcome="rejected"))
    going.advance()
    assert (going.ending.result.code, going.ending.path) == ("rejected", ["gate"])


def test_calls_that_multiply_hit_the_step_limit_which_no_error_edge_catches():
    workflows = {f"w{i}": canvas([call("a", f"w{i + 1}"), call("b", f"w{i + 1}")]) for i in range(14)}
    top = canvas([call("a", "w0"), end()], on("a", error="done"))
    failure = run(top, limits=Limits(max_steps=500), w14=canvas([START]), **workflows).result
    assert (failure.code, failure.node_id) == ("limit_exceeded", "a")


@pytest.mark.parametrize(("growth", "limit"), [(2, "max_value_bytes"), (1, "max_nesting")])
def test_a_value_cannot_grow_without_bound(growth, limit):
    nodes = [node(f"n{i:03}", writes={"state.x": {"array": [path("state.x")] * growth}}) for i in range(200)]
    assert limit in run(canvas(nodes, state=state(x={"default": "seed"}))).result.message


def test_sub_workflows_nest_as_deep_as_the_limit_and_no_deeper():
    workflows = {"w1": canvas([call("a", "w2")]), "w2": canvas([START])}
    assert run(canvas([call("a", "w1")]), limits=Limits(max_call_depth=2), **workflows).result.outcome == "ok"
    with pytest.raises(InvalidCanvas, match="max_call_depth"):
        run(canvas([call("a", "w1")]), limits=Limits(max_call_depth=1), **workflows)


def test_concurrent_writes_must_fit_the_schema_together():
    nodes = [START, *(node(name, writes={"state.x": value(8)}) for name in "ab"), end(x=path("state.x"))]
    assert (
        run(canvas(nodes, FORK, state=state(x={"maximum": 10, "reducer": "add"}))).result.code
        == "invalid_state"
    )


def test_defaults_and_reducers_are_found_through_references():
    schema = state(x={"$ref": "#/$defs/count"}) | {"$defs": {"count": {"default": 10, "reducer": "add"}}}
    nodes = [node("a", writes={"state.x": path("input.x")}), end(x=path("state.x"))]
    assert run(canvas(nodes, state=schema, input=schema)).result.output == {"x": 20}
