import pytest

from edgewise_core.changes.editing.rewriting import replacing
from edgewise_core.language.feel.rewriting import with_literals_renamed, with_paths_rewritten
from edgewise_core.language.tree import Read
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.running.rehearsal import rehearse
from edgewise_core.values.limits import Limits
from edgewise_core.values.paths import Path
from tests.canvases import START, canvas, end, fields, node, on
from tests.core.support import diagnostics, flow
from tests.language.support import faults, formula, giving


@pytest.mark.parametrize(
    ("source", "character", "said"),
    [
        ("1 + input.amuont", 5, "Did you mean 'amount'?"),
        ("amount > 5", 1, "Did you mean 'input.amount'?"),
        ("inptu.amount", 1, "Did you mean 'input'?"),
        ("input.loans[opne]", 13, "Did you mean 'open'?"),
        ("sum(input.loans.summ)", 5, "Did you mean 'sum'?"),
        ("input.born.yaer", 1, "Did you mean 'year'?"),
        ("flor(1.5)", 1, "Did you mean 'floor'?"),
        ("round(1.5)", 1, "round half up"),
        ('input.tier = "Gold"', 14, "Did you mean 'gold'?"),
        ('input.tier in ["silver", "glod"]', 26, "Did you mean 'gold'?"),
        ("if true then approve else 1", 14, "double quotation marks"),
        ('input.amount < "five"', 14, "A number is compared with a string."),
        ('input.born < "2026-01-01"', 12, "Use date(…)"),
        ("input.at < input.born", 10, "A date and time is compared with a date."),
        ("1 < input.amount < 5", 18, "has no order"),
        ("input.born + 1", 12, "is not defined for date and number"),
        ('"a" + 1', 5, "string(…)"),
        ("if input.amount then 1 else 2", 4, "True or false is needed"),
        ("substring(input.name)", 1, "start position: number"),
        ("floor(m: 1)", 1, "does not take (m)"),
        ('date("2026-02-30")', 1, "is not a day of the calendar"),
        ('@"tomorrow"', 1, "is not a date and time"),
        ('matches(input.name, "(")', 1, "is not an RE2 pattern"),
        ("input.loans[sum]", 13, "A filter needs true or false"),
        ("for i in [1..5] return i", 10, "without brackets"),
        ("[1..5]", 1, "JSON cannot hold"),
        ("{a: 1, a: 2}", 1, "has a name twice"),
        ("nodes.nobody.result", 1, "There is no node 'nobody'"),
        ("state", 1, "needs a name"),
        ("input.amount < (5", 18, "')' should come here, but the formula ends."),
        ("input.amount == 5", 14, "Write =."),
        ("input.amount > 5 AND true", 18, "Write and."),
        ("input.amount > 5 ? 1 : 2", 18, "if a then b else c"),
        ("!true", 1, "Write not(…)."),
        ("not input.anything", 1, "Write not(…)"),
        ("input.bonus is null", 1, "Write = null."),
        ('input.tier not in ["gold"]', 1, "not(x in …)"),
        ("len(input.loans)", 1, "Did you mean 'count'?"),
        ("input.loans[0] != null", 13, "The first is [1]"),
        ('input["amount"]', 7, "`any name`"),
        ("input.name = 'x'", 14, "double quotation marks"),
        ("if true then 1", 15, "'else' should come here"),
        ('"open', 1, "no closing quotation mark"),
        ("", 1, "A value should come here"),
        ("1e999999", 1, "too large"),
        ("(" * 50 + "1" + ")" * 50, 41, "nested more than 40 deep"),
        ("1" + " + 1" * 200, 1, "more than 100 operations"),
        ("-" * 5000 + "input.amount", 1, "more than 100 operations"),
        ("1" * 30_000, 1, "may have 20,000 characters"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_mistake_is_found_on_saving_with_its_position(source, character, said):
    (found,) = faults(source)
    assert (found.position.character, found.field) == (character, "inputs.result")
    assert said in f"{found.message} {found.remedy}"


def test_each_mistake_is_listed():
    assert [found.position.character for found in faults('input.amuont + flor(1) < 1 or 1 = "a"')] == [
        1,
        16,
        33,
    ]


@pytest.mark.parametrize(
    "source",
    [
        " + ".join(["input.amount"] * 100),
        " else ".join(f"if input.amount = {n} then {n}" for n in range(300)) + " else 0",
        " or ".join(f"input.amount = {n}" for n in range(500)),
    ],
    ids=["sum", "if", "or"],
)
def test_long_plain_formulas_are_accepted(source):
    assert faults(source) == []


def test_a_value_that_may_be_missing_is_warned_of_unless_the_formula_asks():
    assert [found.code for found in diagnostics(giving("input.bonus > 1"))] == ["may_be_missing"]
    assert diagnostics(giving("input.bonus != null and input.bonus > 1")) == []


def test_the_result_is_checked_against_its_place():
    document = giving("input.amount > 1")
    document["contract"]["output"] = fields(result="number")
    assert [found.code for found in diagnostics(document)] == ["type_mismatch"]


def choosing(source, *before):
    test = node(
        "test",
        "condition",
        config={"branches": [{"outcome": "yes", "when": formula(source)}], "otherwise": "no"},
    )
    edges = [{"source": each["id"], "target": "test"} for each in before] + on("test", yes="a", no="b")
    return canvas([*before, test, end("a"), end("b")], edges)


def test_a_condition_must_give_true_or_false():
    assert [found.code for found in diagnostics(choosing("1 + 1", START))] == ["type_mismatch"]


@pytest.mark.parametrize(
    "source",
    [
        "nodes.fetch.body.score * 2 > 600 and nodes.fetch.body.ok",
        'date(nodes.fetch.body.since) < today() or starts with(nodes.fetch.body.name, "A")',
        "count(nodes.fetch.body.debts[amount > 5]) > 0",
        "sum(nodes.fetch.body.debts.amount) / nodes.fetch.body.income > 1",
    ],
)
def test_a_dry_run_makes_up_values_that_suit_a_formula(source):
    ready = flow(
        choosing(source, node("fetch", "http_request", inputs={"url": {"value": "https://example.com"}}))
    )
    program = compile_program(VersionRef("top", 1), ready.canvas, ready.catalog, Limits())
    assert rehearse(program, {}, {}, Limits()).result.status == "succeeded"


@pytest.mark.parametrize(
    ("new", "written"),
    [
        ("Total debt", "Total debt"),
        ("debt in € (net)", "`debt in € (net)`"),
        ("a`b", "`a``b`"),
        ("1st", "`1st`"),
    ],
)
def test_a_rename_changes_the_name_and_nothing_else(new, written):
    source = (
        'input.NAME  /* input.debt */ + count(input.NAME.parts[debt > input.debts]) > 1 or "input.debt" = ""'
    )
    renamed = with_paths_rewritten(source.replace("NAME", "debt"), replacing(Path.of("input", "debt"), new))
    assert renamed == source.replace("NAME", written)
    assert with_paths_rewritten(renamed, replacing(Path.of("input", new), "debt")) == source.replace(
        "NAME", "debt"
    )


def test_a_renamed_outcome_is_renamed_where_it_is_compared():
    source = (
        'context.prior_outcome in ["no", "yes"] and input.answer = "yes" or "yes" = context.prior_outcome'
    )
    renamed = with_literals_renamed(source, Read(Path.of("context", "prior_outcome")), "yes", 'a "b"')
    assert renamed == source.replace('"yes"]', '"a \\"b\\""]').replace('or "yes"', 'or "a \\"b\\""')
