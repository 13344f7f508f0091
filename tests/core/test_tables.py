"""What a decision table gives, under each hit policy."""

import pytest

from edgewise_core.language.closures import evaluate
from edgewise_core.language.feel.parser import Vocabulary
from edgewise_core.language.scope import Given
from edgewise_core.language.tables.grid import Grid, lower_table
from edgewise_core.values.times import Date
from tests.core.tables import PRICES, decided, grid

POINTS = {"a": ("> 0", "5"), "b": ("> 10", "20"), "c": ("> 20", "5"), "d": ("> 30", "1")}
RANKED = [{"name": "rate", "allowed": "20, 1, 5"}]


@pytest.mark.parametrize(
    ("score", "months", "rate"), [(700, 36, 0.059), (700, 37, 0.069), (699, 6, 0.089), (600, 84, 0.089)]
)
def test_the_matching_rule_gives_the_result(score, months, rate):
    assert decided(grid(), score=score, months=months).output == {"rate": rate}


@pytest.mark.parametrize(
    ("hit_policy", "aggregation", "result", "without_a_match"),
    [
        ("first", None, 5, "no_rule_matches"),
        ("priority", None, 20, "no_rule_matches"),
        ("unique", None, "rules_conflict", "no_rule_matches"),
        ("any", None, "rules_conflict", "no_rule_matches"),
        ("collect", None, [5, 20, 5, 1], []),
        ("rule_order", None, [5, 20, 5, 1], []),
        ("output_order", None, [20, 1, 5, 5], []),
        ("collect", "sum", 31, 0),
        ("collect", "count", 4, 0),
        ("collect", "min", 1, "no_rule_matches"),
        ("collect", "max", 20, "no_rule_matches"),
    ],
)
def test_each_hit_policy(hit_policy, aggregation, result, without_a_match):
    config = grid(POINTS, ["score"], RANKED, hit_policy=hit_policy, aggregation=aggregation)
    endings = [decided(config, score=score) for score in (40, 0)]
    assert [getattr(each, "code", None) or each.output["rate"] for each in endings] == [
        result,
        without_a_match,
    ]


def test_rules_that_agree_may_overlap_under_any():
    config = grid({"a": ("> 0", "5"), "b": ("> 1", "5.0")}, ["score"], hit_policy="any")
    assert decided(config, score=2).output == {"rate": 5}


def test_several_outputs_are_ranked_by_the_first_column_first():
    rules = {
        "a": ("-", '"refer"', '"low"'),
        "b": ("-", '"decline"', '"low"'),
        "c": ("-", '"refer"', '"high"'),
    }
    outputs = [
        {"name": "route", "allowed": '"decline", "refer"'},
        {"name": "level", "allowed": '"high", "low"'},
    ]
    assert decided(grid(rules, ["score"], outputs, hit_policy="output_order"), score=1).output == {
        "route": ["decline", "refer", "refer"],
        "level": ["low", "high", "low"],
    }


@pytest.mark.parametrize(("hit_policy", "result"), [("unique", 0.5), ("collect", [0.5])])
def test_a_default_answers_when_no_rule_matches(hit_policy, result):
    config = grid(outputs=[{"name": "rate", "default": "input.months / 10"}], hit_policy=hit_policy)
    assert decided(config, score=1, months=5).output == {"rate": result}


def test_a_value_that_is_not_allowed_fails_the_node():
    column = {"name": "Score", "formula": "input.score", "allowed": "[0..850]"}
    config = grid({"a": ("-", "input.score")}, [column], [{"name": "rate", "allowed": "< 100"}])
    assert decided(config, score=99).output == {"rate": 99}
    for score, place in ((851, "column 'Score'"), (100, "rule 'a', column 'rate'")):
        failed = decided(config, score=score)
        assert failed.code == "value_not_allowed"
        assert f"in {place} is" in failed.message


def test_a_cell_that_cannot_be_compared_fails_with_its_name():
    failed = decided(
        grid({"a": ("> 5", "1"), "b": ("-", "2")}, ["anything"], hit_policy="first"), anything="6"
    )
    assert failed.node_id == "price"
    assert failed.message.startswith("In rule 'a', column 'Anything', in the formula \"> 5\", at character 1")


def test_a_column_that_asks_for_null_may_be_missing():
    config = grid({"a": ("null", "0"), "b": ("> 5", "1")}, ["anything"], hit_policy="first")
    assert [decided(config, **given).output["rate"] for given in ({}, {"anything": 6})] == [0, 1]


def test_dates_are_tested_and_aggregated_as_dates():
    rules = {"a": ('< @"2000-01-01"', 'input.born + @"P1Y"'), "b": ("-", 'date("1995-05-05")')}
    config = grid(rules, ["born"], hit_policy="collect", aggregation="max")
    assert decided(config, born="1999-02-28").output == {"rate": "2000-02-28"}


def test_a_lenient_table_gives_null_and_lists_its_errors():
    columns = [{"name": name, "formula": name} for name in ("credit score", "months")]
    rules = PRICES | {"d": ("600", "-", "0"), "e": ("1", "-", '@"2026-01-01"')}
    vocabulary = Vocabulary(roots=(), names=["credit score", "months"])
    table = lower_table(Grid.model_validate(grid(rules, columns)), vocabulary, is_lenient=True)

    def tried(score):
        scope = Given()
        return evaluate(table, scope, {"credit score": score, "months": 6}), scope.errors

    assert tried(1) == (Date.parse("2026-01-01"), [])
    assert tried(2) == (None, [])
    for score, cause in ((600, "More than one rule matches"), ("high", "In rule 'a', column 'credit score'")):
        result, errors = tried(score)
        assert result is None
        assert errors[0].startswith(cause)


@pytest.mark.parametrize(
    ("score", "region", "nearest"),
    [(201, "North", "low"), (399, "North", "high"), (399, "South", "south"), (600, "SW1", "prefix")],
)
def test_the_nearest_rule_has_the_fewest_failed_cells_and_then_the_closest_bound(score, region, nearest):
    rules = {
        "prefix": ("> 700", 'starts with(?, "SW")', "0"),
        "low": ("[100..200]", '"North"', "1"),
        "high": ("[400..500]", '"North"', "2"),
        "south": ("[0..10]", '"South"', "3"),
    }
    failed = decided(grid(rules, ["score", "region"]), score=score, region=region)
    assert f"The nearest is rule '{nearest}': Score is {score}," in failed.message
