"""A rule that could guard nothing is never said to hold."""

import pytest

from tests.canvases import canvas, fields, node, on, path, value
from tests.foresight.support import proof_of, when


def ending(outcome, paid):
    return node(outcome, "end", config={"outcome": outcome}, inputs={"paid": paid, "word": value(outcome)})


def paying():
    """The outcome `referred` is in the contract, but no input leads to it."""
    nodes = [
        when("small", path("input.x"), "lte", 100),
        when("odd", path("input.x"), "lt", 0),
        ending("approved", path("input.x")),
        ending("declined", value(0)),
        ending("referred", value(0)),
    ]
    edges = on("small", yes="approved", no="odd") + on("odd", yes="referred", no="declined")
    given = fields(x={"type": "integer", "minimum": 0}, tier={"enum": ["gold", "plain"]})
    return canvas(nodes, edges, input=given, outcomes=["approved", "declined", "referred"])


def that(left, op, *right):
    return {"left": path(left), "op": op, **({"right": value(*right)} if right else {})}


CAPPED = that("output.paid", "lte", 100)


@pytest.mark.parametrize(
    ("always", "verdict", "reason"),
    [
        ({"any": [that("outcome", "neq", "approved"), CAPPED]}, "holds", None),
        ({"any": [CAPPED, that("outcome", "neq", "approved")]}, "holds", None),
        ({"not": {"all": [that("outcome", "eq", "approved"), that("input.x", "gt", 100)]}}, "holds", None),
        (that("outcome", "neq", "referred"), "holds", None),
        ({"not": that("output.password", "exists")}, "holds", None),
        ({"any": [that("outcome", "neq", "Approved"), CAPPED]}, "unknown", 'outcome is never "Approved"'),
        ({"not": that("outcome", "in", ["referred", "refused"])}, "unknown", 'outcome is never "refused"'),
        ({"any": [that("input.tier", "neq", "Gold"), CAPPED]}, "unknown", 'input.tier is never "Gold"'),
        (that("output.word", "neq", "Approved"), "unknown", 'It can be "approved"'),
        ({"any": [CAPPED, that("output.payed", "lt", 5)]}, "unknown", "The contract has no output.payed"),
        (that("input.x", "neq", "5"), "unknown", "compares"),
        ({"any": [that("outcome", "neq", "referred"), CAPPED]}, "vacuous", "'outcome differs from"),
        ({"any": [CAPPED, that("outcome", "neq", "referred")]}, "vacuous", "never applies"),
        ({"any": [that("output.word", "neq", "aproved"), that("input.x", "lt", 5)]}, "vacuous", "aproved"),
        (
            {"not": {"all": [that("input.x", "lt", 0), that("outcome", "eq", "approved")]}},
            "vacuous",
            "input.x",
        ),
        ({"all": [CAPPED, {"any": [that("input.x", "gte", 0), CAPPED]}]}, "vacuous", "never applies"),
        ({"formula": 'if outcome = "approved" then output.paid <= 100 else true'}, "holds", None),
        ({"formula": 'input.x > 100 or output.paid = input.x and outcome = "approved"'}, "holds", None),
        ({"formula": "not(is defined(output.password))"}, "holds", None),
        ({"left": {"formula": "2 * output.paid"}, "op": "lte", "right": value(200)}, "holds", None),
        ({"formula": "output.paid < 100"}, "broken", None),
        ({"formula": 'outcome != "Approved" or output.paid < 5'}, "unknown", "Did you mean 'approved'"),
        ({"formula": 'input.tier in ["Gold"]'}, "unknown", "never 'Gold'"),
        ({"formula": 'output.word != "Approved"'}, "unknown", 'It can be "approved"'),
        ({"formula": "output.payed < 5"}, "unknown", "The contract has no output.payed"),
        ({"formula": "paid < 5"}, "unknown", "paid"),
        ({"formula": 'input.x != "5"'}, "unknown", "compared with"),
        ({"formula": 'outcome != "referred" or output.paid < 5'}, "vacuous", "character 1 of"),
        ({"formula": "if input.x < 0 then output.paid = 7 else true"}, "vacuous", "never applies"),
        ({"formula": 'not(input.x < 0 and outcome = "approved")'}, "vacuous", "never applies"),
    ],
)
def test_a_condition_must_fit_the_contract_and_apply_to_some_run(always, verdict, reason):
    [result] = proof_of(paying(), rules=[{"name": "r", "always": always}], explore=False).rules
    assert result.verdict == verdict
    assert reason in result.reason if reason else result.reason is None


def test_a_rule_about_a_node_that_never_runs_is_vacuous():
    rule = {"name": "r", "node_id": "referred", "requires": {"node_id": "small", "outcome": "yes"}}
    [result] = proof_of(paying(), rules=[rule], explore=False).rules
    assert (result.verdict, result.reason) == ("vacuous", "referred can never run.")


def test_nothing_holds_of_a_workflow_that_always_fails():
    failing = canvas([when("bad", value("text"), "lt", 1)])
    [result] = proof_of(
        failing, rules=[{"name": "r", "always": that("outcome", "exists")}], explore=False
    ).rules
    assert (result.verdict, result.reason) == ("vacuous", "No run can succeed.")
