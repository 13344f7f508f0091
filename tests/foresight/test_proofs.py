import pytest

from tests.canvases import (
    calculation,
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
    state,
    value,
)
from tests.foresight.support import proof_of, when

X = path("input.x")
PAY = post("pay", "https://example.com/pay")
APPROVAL_FIRST = {"name": "r", "node_id": "pay", "requires": {"node_id": "ask", "outcome": "approved"}}


def both(first, second, schema):
    """The node `both` runs if the two comparisons of input.x hold."""
    flags = {"ignore_case": True} if schema == "string" else {}
    nodes = [when("a", X, *first, **flags), when("b", X, *second, **flags), node("both")]
    return canvas(nodes, on("a", yes="b") + on("b", yes="both"), input=fields(x=schema))


@pytest.mark.parametrize(
    ("first", "second", "schema", "verdict"),
    [
        (("gt", 1), ("lt", 2), "number", "reachable"),
        (("gt", 1), ("lt", 2), "integer", "unreachable"),
        (("between", [1, 5]), ("gt", 4), {"type": "number", "maximum": 4}, "unreachable"),
        (("eq", "Gold"), ("eq", "GOLD"), "string", "reachable"),
        (("eq", "Gold"), ("eq", "Silver"), "string", "unreachable"),
        (("starts_with", 'a"\\u{41}é'), ("ends_with", "😀"), "string", "reachable"),
        (("neq", "a"), ("neq", "b"), {"enum": ["a", "b"]}, "unreachable"),
        (("date_after", "2026-03-01"), ("date_before", "2026-03-03"), "string", "reachable"),
        (("date_after", "2026-03-01"), ("date_before", "2026-03-02"), "string", "unreachable"),
        (("exists",), ("neq", "a"), {"type": "string", "format": "email"}, "reachable"),
        (("date_after", "2026-03-01"), ("exists",), {"type": "string", "format": "date"}, "reachable"),
        (("contains", 1), ("contains", "b"), "array", "reachable"),
        (("matches", r"^\d{3}-[a-f]$"), ("exists",), "string", "reachable"),
        (("matches", "^a"), ("matches", "^b"), "string", "unknown"),
        (("in", [1, "1"]), ("is_true",), {}, "unreachable"),
    ],
)
def test_a_branch_that_an_earlier_test_rules_out(first, second, schema, verdict):
    proof = proof_of(both(first, second, schema))
    found = {
        "reachable": [e.node_id for e in proof.examples],
        "unreachable": proof.unreachable,
        "unknown": proof.unknown,
    }
    assert [name for name, node_ids in found.items() if "both" in node_ids] == [verdict]


def test_failures_are_found_inside_sub_workflows_and_a_contract_rules_them_out():
    def calling(income):
        nodes = [call("inner", "child", income=X, debt=value(1))]
        return proof_of(canvas(nodes, input=fields(x=income)), child=loan()).failures

    [failure] = calling("number")
    assert (failure.node_id, failure.code, failure.inputs) == ("inner", "calculation_failed", {"x": 0})
    assert calling({"type": "number", "exclusiveMinimum": 0}) == []


@pytest.mark.parametrize(("numbers", "examples"), [("binary", [{"x": 0.2}]), ("decimal", [])])
def test_a_proof_is_about_the_arithmetic_that_runs(numbers, examples):
    nodes = [
        when("small", X, "between", [0, 0.2]),
        calculation("sum", "add", X, value(0.1)),
        when("over", path("nodes.sum.result"), "gt", 0.3),
        node("rounded"),
    ]
    proof = proof_of(
        canvas(
            nodes,
            on("small", yes="sum") + chain("sum", "over") + on("over", yes="rounded"),
            input=fields(x="number"),
        )
        | {"numbers": numbers}
    )
    assert [example.inputs for example in proof.examples if example.node_id == "rounded"] == examples
    assert proof.unknown == []


def test_an_example_says_what_it_assumed_of_effects():
    nodes = [PAY, when("rich", path("nodes.pay.body.balance"), "gt", 500), node("yes"), node("mend")]
    proof = proof_of(canvas(nodes, chain("pay", "rich") + on("rich", yes="yes") + on("pay", error="mend")))
    assumed = {example.node_id: example.stand_ins["pay"] for example in proof.examples}
    assert (assumed["yes"].outputs["body"]["balance"] > 500, assumed["mend"].outcome) == (True, "error")


@pytest.mark.parametrize(
    ("edges", "verdict"),
    [
        (on("big", yes="ask") + chain("ask", "pay"), "holds"),
        (on("big", yes="ask", no="pay") + chain("ask", "pay"), "broken"),
        (on("big", yes="ask") + on("big", yes="pay"), "broken"),
        (on("big", yes="ask") + chain("ask", "pay") + on("ask", timed_out="pay"), "broken"),
    ],
    ids=["gated", "bypassed", "concurrent", "after a time-out"],
)
@pytest.mark.parametrize("is_in_rounds", [False, True])
def test_no_payment_without_approval(edges, verdict, is_in_rounds):
    nodes = [when("big", X, "gt", 100), pause("ask"), PAY]
    nodes = [each_of("each", value([1])), *inside("each", *nodes)] if is_in_rounds else nodes
    [rule] = proof_of(
        canvas(nodes, edges, input=fields(x="number")), rules=[APPROVAL_FIRST], explore=False
    ).rules
    assert rule.verdict == verdict or (is_in_rounds, verdict, rule.verdict) == (True, "broken", "unknown")


@pytest.mark.parametrize(("operator", "verdict"), [("min", "holds"), ("max", "broken")])
def test_a_rule_on_the_output(operator, verdict):
    nodes = [calculation("capped", operator, X, path("input.cap")), end(paid=path("nodes.capped.result"))]
    rule = {"name": "r", "always": {"left": path("output.paid"), "op": "lte", "right": path("input.cap")}}
    bounded = {"type": "number", "minimum": 0, "maximum": 10**6}
    [result] = proof_of(
        canvas(nodes, input=fields(x=bounded, cap=bounded)), rules=[rule], explore=False
    ).rules
    assert result.verdict == verdict


def giving(made, schema="number"):
    return canvas([made, end(got=path(f"nodes.{made['id']}"))], input=fields(x=schema))


def looping(collect):
    nodes = [
        each_of("each", X, collect=collect),
        *inside("each", node("inner")),
        end(got=path("nodes.each.results")),
    ]
    return canvas(nodes, chain("each", "done"), input=fields(x="array"))


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        (giving(calculation("a", "add", X, X)), giving(calculation("b", "multiply", X, value(2))), "same"),
        (giving(calculation("a", "ln", X)), giving(calculation("b", "ln", X)), "same"),
        (giving(calculation("a", "ln", X)), giving(calculation("a", "log10", X)), "different"),
        (
            giving(calculation("a", "floor", X), "integer"),
            giving(calculation("a", "max", X, X), "integer"),
            "different",
        ),
        (
            giving(calculation("a", "abs", X)),
            giving(calculation("a", "abs", X), {"type": "number", "maximum": 9}),
            "different",
        ),
        (giving(PAY), giving(PAY | {"id": "renamed"}), "same"),
        (canvas([PAY]), canvas([post("pay", "https://example.com/other")]), "different"),
        (looping(path("context.item")), looping(path("context.item")), "same"),
        (looping(path("context.item")), looping(path("context.index")), "different"),
        (looping(path("context.key")), looping(path("context.index")), "unknown"),
    ],
)
def test_two_versions_are_compared(one, other, verdict):
    assert proof_of(one, other, explore=False).comparison.verdict == verdict


def test_out_of_time_nothing_is_proved():
    proof = proof_of(loan(), loan(), seconds=1e-9)
    assert (len(proof.unknown), proof.comparison.verdict) == (5, "unknown")


def adding(node_id, amount):
    return node(node_id, writes={"state.total": value(amount)})


def test_concurrent_writes_may_break_the_state_only_together():
    nodes = [
        adding("a", 4),
        adding("b", 4),
        adding("c", 4),
        calculation("sum", "abs", path("state.total")),
        node("over"),
    ]
    edges = chain("a", "sum") + chain("b", "c", "sum") + on("sum", error="over")
    total = {"type": "number", "default": 0, "reducer": "add", "maximum": 10}
    assert "over" in [
        each.node_id for each in proof_of(canvas(nodes, edges, state=state(total=total))).examples
    ]


def with_fee(fee):
    nodes = [
        adding("a", fee),
        adding("b", 1),
        each_of("c", value([1])),
        *inside("c", adding("d", 1)),
        end(n=path("state.total")),
    ]
    total = {"default": 0, "reducer": "add"}
    return canvas(nodes, chain("a", "done") + chain("b", "c", "done"), state=state(total=total))


def of_age(least):
    optional = {"anyOf": [{"$ref": "#/$defs/Age"}, {"type": "null"}]}
    return canvas(
        [end()], input=fields(age=optional) | {"$defs": {"Age": {"type": "integer", "minimum": least}}}
    )


def remembering(amount):
    return canvas([adding("a", amount)], state=state(total={"scope": "conversation"}))


def sending(token):
    return canvas([post("pay", "https://example.com", inputs={"body": token})])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (with_fee(10), with_fee(500)),
        (of_age(18), of_age(21)),
        (remembering(1), remembering(2)),
        (sending({"secret": "KEY"}), sending(value({"secret": "KEY"}))),
    ],
)
def test_a_difference_that_is_easy_to_miss(one, other):
    assert proof_of(one, other, explore=False).comparison.verdict == "different"


def test_a_call_in_a_sub_workflow_races_with_a_failure_in_its_caller():
    nodes, contract = (
        [call("inner", "child"), calculation("ratio", "reciprocal", X)],
        {"input": fields(x="number")},
    )
    proof = proof_of(
        canvas(nodes, **contract), canvas(nodes, [], **contract), explore=False, child=canvas([PAY])
    )
    assert (proof.comparison.verdict, proof.comparison.inputs) == ("different", {"x": 0})


@pytest.mark.parametrize(
    "schema",
    [
        {"oneOf": [{"const": "a"}, {"const": "b"}]},
        {"type": "integer", "multipleOf": 12, "minimum": 1},
        {"type": "array", "minItems": 1, "items": fields(sum={"type": "number", "minimum": 100})},
    ],
)
def test_examples_fit_common_contracts(schema):
    assert proof_of(canvas([end()], input=fields(x=schema))).unknown == []


def test_an_assignment_is_seen_through():
    setting = node(
        "set", "variable_assignment", config={"assignments": [{"target": path("state.sum"), "value": X}]}
    )
    nodes, edges = (
        [when("small", X, "lte", 1000), setting, end(sum=path("state.sum"))],
        on("small", yes="set"),
    )
    contract = {"input": fields(x="number"), "state": state(sum={}), "output": {"required": ["sum"]}}
    rule = {"name": "r", "always": {"left": path("output.sum"), "op": "lte", "right": value(1000)}}
    proof = proof_of(canvas(nodes, edges + chain("set", "done"), **contract), rules=[rule], explore=False)
    assert proof.rules[0].verdict == "holds"
