"""Proofs see into a decision table."""

import pytest

from tests.core.tables import PRICES, grid, table_canvas
from tests.foresight.support import proof_of

WHOLE = PRICES | {"d": ("< 600", "-", "0.149")}


def at_most(limit):
    return [{"name": "Cap", "always": {"formula": f"output.rate <= {limit}"}}]


def test_a_gap_and_an_overlap_are_failures_and_a_sound_table_has_none():
    assert proof_of(table_canvas(grid(WHOLE))).failures == []
    for cell, score, words in (("< 599", 599, "No rule matches"), ("<= 600", 600, "More than one rule")):
        (failure,) = proof_of(table_canvas(grid(WHOLE | {"d": (cell, "-", "0.149")}))).failures
        assert failure.inputs["score"] == score
        assert failure.message.startswith(words)


@pytest.mark.parametrize(
    ("settings", "highest"),
    [
        ({"hit_policy": "first"}, 5),
        ({"hit_policy": "priority"}, 20),
        ({"hit_policy": "collect", "aggregation": "sum"}, 26),
        ({"hit_policy": "collect", "aggregation": "count"}, 3),
        ({"hit_policy": "collect", "aggregation": "max"}, 20),
    ],
)
def test_the_highest_result_is_proved(settings, highest):
    rules = {"a": ("> 0", "5"), "b": ("> 10", "20"), "c": ("-", "1")}
    document = table_canvas(grid(rules, ["score"], [{"name": "rate", "allowed": "20, 5, 1"}], **settings))
    proof = proof_of(
        document, rules=[*at_most(highest), at_most(highest - 1)[0] | {"name": "Lower"}], explore=False
    )
    assert [each.verdict for each in proof.rules] == ["holds", "broken"]


def test_dates_and_texts_are_seen_into():
    def table(day):
        rules = {"a": (f'< @"{day}"', '"North"', "1"), "b": ("-", "-", "2")}
        return table_canvas(grid(rules, ["born", "region"], hit_policy="first"))

    found = proof_of(table("2000-01-01"), table("2000-01-02"), explore=False).comparison
    assert (found.verdict, found.inputs["born"], found.inputs["region"]) == (
        "different",
        "2000-01-01",
        "North",
    )
