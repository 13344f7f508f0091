"""Proofs see into formulas, and are about the arithmetic that runs."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from edgewise.models.proofs import Rule
from tests.canvases import calculation, canvas, chain, end, fields, node, on, path, value
from tests.foresight.support import proof_of, when

MONEY = {"type": "number", "minimum": 0, "maximum": 10**7, "multipleOf": 0.01}
SCHEMAS = {
    "amount": MONEY,
    "fee": MONEY,
    "debt": {"type": "number", "minimum": 0},
    "income": {"type": "number", "exclusiveMinimum": 0},
    "score": {"type": "integer", "minimum": 300, "maximum": 850},
    "months": {"type": "integer", "minimum": 1},
    "grade": {"enum": ["A", "B", "C"]},
    "note": {"type": ["string", "null"]},
    "born": {"type": "string", "format": "date"},
    "at": {"type": "string", "format": "date-time"},
    "term": {"type": "string", "format": "duration"},
}
AGE = "years and months duration(input.born, today()).years"
RATE = "if input.score >= 700 then 0.059 else if input.score in [600..700) then 0.089 else 0.149"


def giving(formula, *others, numbers="decimal"):
    used = {
        name: schema for name, schema in SCHEMAS.items() if f"input.{name}" in " ".join([formula, *others])
    }
    return canvas([end(it={"formula": formula})], input=fields(**used)) | {"numbers": numbers}


def judged(formula, always, numbers="decimal"):
    rules = [{"name": "r", "always": {"formula": always}}]
    return proof_of(giving(formula, always, numbers=numbers), rules=rules, explore=False).rules[0]


@pytest.mark.parametrize(
    ("formula", "always"),
    [
        ("input.amount - input.fee", "output.it + input.fee = input.amount"),
        ("decimal(input.amount * 0.015, 2)", "output.it <= input.amount and output.it >= 0"),
        ("input.amount / 3", "output.it <= input.amount"),
        ("input.debt * 0.8", "output.it <= input.debt"),
        ("input.amount / input.months", "output.it <= input.amount"),
        ("min(input.debt, 5 * input.income)", "output.it <= 5 * input.income"),
        ("input.debt / input.income < 0.4", "not(output.it) or input.debt < input.income"),
        (f"input.amount * ({RATE})", "output.it <= input.amount * 0.149"),
        ("{base: input.amount + 1, twice: 2 * base}.twice", "output.it > input.amount"),
        ("sum([input.amount, input.fee, 5]) / count([1, 2, input.fee])", "output.it > 1.6"),
        ("floor(input.debt)", "output.it <= input.debt and ceiling(input.debt) - output.it <= 1"),
        ("modulo(input.months, 12)", "output.it in [0..11]"),
        ("input.debt ** 2", "output.it >= 0"),
        ('if lower case(input.grade) in ["a", "b"] then 1 else 2', 'output.it = 1 or input.grade = "C"'),
        ('get or else(input.note, "none")', "output.it != null"),
        (f"{AGE} >= 18", 'not(output.it) or input.born + duration("P18Y") <= today()'),
        (f"{AGE} >= 18", "not(output.it) or input.born.year <= today().year - 18"),
        ('input.born + duration("P30D") > today()', "output.it or (today() - input.born).days >= 30"),
        ('input.at + duration("PT1H") < now()', "not(output.it) or input.at < now()"),
    ],
)
def test_an_everyday_rule_is_proved(formula, always):
    result = judged(formula, always)
    assert (result.verdict, result.reason) == ("holds", None)


@pytest.mark.parametrize(
    ("formula", "always", "numbers"),
    [
        ("input.amount - input.fee", "output.it + input.fee = input.amount", "binary"),
        ("input.amount / 3 * 3", "output.it = input.amount", "decimal"),
        ("decimal(input.amount / 3, 2) * 3", "output.it <= input.amount", "decimal"),
        (AGE, "output.it != 47 or input.born.month != 2", "decimal"),
        (
            'input.at < date and time("2026-07-01T09:00:00Z")',
            "not(output.it) or input.at.hour != 23",
            "decimal",
        ),
        ("input.born + input.term", "input.born.year > 2000", "decimal"),
    ],
)
def test_a_rule_that_does_not_hold_is_broken(formula, always, numbers):
    assert judged(formula, always, numbers).verdict == "broken"


def test_bounded_money_is_proved_in_doubles_too():
    assert judged("input.amount - input.fee", "output.it <= input.amount", "binary").verdict == "holds"


def test_a_number_with_more_digits_than_are_kept_is_a_counterexample():
    result = judged("input.debt - input.fee", "output.it <= input.debt")
    assert (result.verdict, type(result.inputs["debt"])) == ("broken", Decimal)


def test_the_time_of_a_run_is_not_fixed():
    year = datetime.now(UTC).year + 5
    result = judged("today().year", f"output.it < {year}")
    assert (result.verdict, int(result.started_at[:4]) >= year) == ("broken", True)
    assert judged("today().year", "output.it < 2020").started_at is None


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("input.amount * 1.1", "input.amount + input.amount / 10", "same"),
        ("input.debt + input.income", "input.income + input.debt", "same"),
        ("input.score in [600..700)", "input.score > 599 and input.score <= 699", "same"),
        ("log(input.income)", "log( input.income )", "same"),
        ("decimal(input.amount / 2, 2)", "round half up(input.amount / 2, 2)", "different"),
    ],
)
def test_two_formulas_are_compared(one, other, verdict):
    assert proof_of(giving(one), giving(other), explore=False).comparison.verdict == verdict


def test_an_unknown_names_the_node_and_the_operator():
    nodes = [
        calculation("cubed", "cube", path("input.x")),
        calculation("side", "hypot", path("nodes.cubed.result"), path("input.y")),
        calculation("wave", "sin", path("nodes.side.result")),
        when("high", path("nodes.wave.result"), "gt", 0.9),
        when("over", path("nodes.wave.result"), "gt", 1),
        node("never"),
    ]
    edges = chain("cubed", "side", "wave", "high") + on("high", yes="over") + on("over", yes="never")
    proof = proof_of(canvas(nodes, edges, input=fields(x="number", y="number")))
    assert proof.unknown == ["never"]
    assert "the calculation sin in wave" in proof.reasons["never"]


@pytest.mark.parametrize(
    ("formula", "is_unreachable"), [("input.amount + 1", True), ("input.note = null", False)]
)
def test_a_limit_may_take_an_error_edge(formula, is_unreachable):
    nodes = [node("it", "compute", inputs={"x": {"formula": formula}}), end("mend", x=value(0))]
    proof = proof_of(canvas(nodes, on("it", error="mend"), **giving(formula)["contract"]))
    assert (proof.unreachable == ["mend"], "limits" in proof.reasons.get("mend", "")) == (
        is_unreachable,
        not is_unreachable,
    )


def test_a_rule_with_a_formula_that_cannot_be_read_is_refused():
    with pytest.raises(ValueError, match=r"character|end"):
        Rule(name="r", always={"formula": "output.paid < (5"})
