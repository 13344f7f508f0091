"""The rules `monotonic`, `ignores` and `never_fails`, and rules that read nodes."""

import pytest
from pydantic import ValidationError

from edgewise.models.proofs import Rule
from tests.canvases import START, call, canvas, chain, effect, end, fields, on, path, value
from tests.core.tables import PRICES, grid, table_canvas
from tests.foresight.support import proof_of

WHOLE = PRICES | {"d": ("< 600", "-", "0.149")}
BLIND, TOTAL = {"ignores": ["input.region"]}, {"never_fails": True}
BIASED = WHOLE | {"c": ("[600..700)", "-", 'if input.region = "x" then 0.09 else 0.089')}
DEARER = WHOLE | {"b": (">= 700", "> 36", "0.09")}
APPLICANT = fields(score="integer", months="integer", region="string")


def monotonic(read="input.score", output="output.rate", direction="never_rises"):
    return {"monotonic": {"input": read, "output": output, "direction": direction}}


def judged(document, *rules, **workflows):
    named = [{"name": "Rule"} | rule for rule in rules]
    return proof_of(document, rules=named, explore=False, **workflows).rules


def verdicts(document, *rules, **workflows):
    return [each.verdict for each in judged(document, *rules, **workflows)]


def formula(source):
    return {"formula": source}


@pytest.mark.parametrize(
    ("rules", "broken"),
    [(WHOLE, None), (DEARER, 0), (BIASED, 1), (PRICES, 2)],
    ids=["fair", "dearer", "biased", "gap"],
)
def test_each_rule_finds_its_own_fault_in_a_sub_workflow(rules, broken):
    passed = {name: path(f"input.{name}") for name in APPLICANT["properties"]}
    pricing = table_canvas(grid(rules))
    pricing["contract"]["input"] = APPLICANT
    top = canvas(
        [START, call("quote", "pricing", **passed), end(rate=path("nodes.quote.rate"))], input=APPLICANT
    )
    found = judged(top, monotonic(), BLIND, TOTAL, pricing=pricing)
    assert [each.verdict for each in found] == ["broken" if at == broken else "holds" for at in range(3)]
    if broken in (0, 1):
        one, other = found[broken].inputs, found[broken].other_inputs
        assert [name for name in one | other if one[name] != other[name]] == [["score", "region"][broken]]


def test_a_nested_field_is_varied_alone():
    result = formula("if input.person.age = 4711 and input.person.married then 1 else 2")
    person = fields(age="integer", married="boolean", name="string")
    document = canvas([START, end(rate=result)], input=fields(person=person))
    ignoring = ({"ignores": [f"input.person{field}"]} for field in (".name", ".married", ""))
    ordered = (monotonic("input.person.married", direction=each) for each in ("never_rises", "never_falls"))
    assert verdicts(document, *ignoring, *ordered) == ["holds", "broken", "broken", "holds", "broken"]


def test_dates_have_an_order():
    result = formula('if input.born < @"2000-01-01" then 1 else 2')
    document = canvas([START, end(rate=result)], input=fields(born={"type": "string", "format": "date"}))
    ordered = (monotonic("input.born", direction=each) for each in ("never_falls", "never_rises"))
    assert verdicts(document, *ordered) == ["holds", "broken"]


def test_an_effect_gives_the_same_for_the_same_call_and_may_fail():
    def asking(prompt):
        return canvas([START, effect("ask", prompt), end(said=path("nodes.ask.output"))], input=APPLICANT)

    assert verdicts(asking(value("hello")), BLIND, TOTAL) == ["holds", "broken"]
    assert verdicts(asking(path("input.region")), BLIND) == ["broken"]
    nodes = [START, effect("ask"), end(), end("sorry")]
    caught = canvas(nodes, [*chain("start", "ask", "done"), *on("ask", error="sorry")])
    assert verdicts(caught, TOTAL) == ["holds"]


def test_an_input_that_is_read_with_the_whole_is_not_ignored():
    document = canvas(
        [START, end(rate=formula("count(get entries(input))"))], input=APPLICANT | {"required": []}
    )
    assert verdicts(document, BLIND) != ["holds"]


def test_an_output_with_no_order_is_vacuous():
    document = canvas([START, end(rate=formula("if input.score > 1 then null else [1]"))], input=APPLICANT)
    assert verdicts(document, monotonic()) == ["vacuous"]


def test_rules_read_nodes():
    caps = ({"always": formula(f"nodes.price.rate <= {cap}")} for cap in (0.149, 0.1))
    as_json = {"always": {"left": path("nodes.price.rate"), "op": "gt", "right": value(0)}}
    found = verdicts(table_canvas(grid(WHOLE)), *caps, as_json, monotonic(output="nodes.price.rate"))
    assert found == ["holds", "broken", "holds", "holds"]


def test_a_rule_must_fit_the_version():
    expected = {
        "The contract has no input.gender.": {"ignores": ["input.gender"]},
        "input.region is": monotonic("input.region"),
        "This version has no node 'cost'.": {"always": formula("not(is defined(nodes.cost.rate))")},
        "This version has no nodes.price.fee.": monotonic(output="nodes.price.fee"),
    }
    for start, found in zip(expected, judged(table_canvas(grid(WHOLE)), *expected.values()), strict=True):
        assert (found.verdict, found.reason[: len(start)]) == ("unknown", start)


@pytest.mark.parametrize(
    "rule",
    [
        BLIND | TOTAL,
        {"never_fails": False},
        {"ignores": []},
        {"ignores": ["region"]},
        monotonic(output="input.a"),
    ],
)
def test_a_mistaken_rule_is_refused(rule):
    with pytest.raises(ValidationError):
        Rule.model_validate({"name": "Rule"} | rule)
