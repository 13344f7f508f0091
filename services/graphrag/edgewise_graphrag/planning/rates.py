"""Gathers the words for a share of the runs into one figure, as in "fails over 10% of the time"."""

from dataclasses import replace
from itertools import pairwise

from edgewise.models.selections import RATES
from edgewise_graphrag.planning.stream import Token

_BY_STATUS = {"failed": "failure_rate", "succeeded": "success_rate"}


def with_rates(tokens: list[Token]) -> list[Token]:
    marks = [each for each in tokens if each.symbol == "share" or _is_a_rate(each)]
    endings = [each for each in tokens if each.symbol in ("ran", "runs") and each.value in _BY_STATUS]
    rates = {each.value for each in marks if _is_a_rate(each)} or {_BY_STATUS[each.value] for each in endings}
    counted = next((one for mark, one in pairwise(tokens) if mark in marks), None)
    is_of_others = counted and counted.symbol in ("workflows", "nodes") and counted.follows("of")
    if not marks or len(rates) != 1 or is_of_others or any(each.symbol == "not" for each in tokens):
        return tokens
    idle = [
        each
        for each in tokens
        if each in (*marks, *endings) or (each.symbol in ("runs", "ran", "times") and not each.value)
    ]
    rate = replace(marks[0], symbol="figure", value=rates.pop())
    kept = (rate if each is marks[0] else each for each in tokens if each is marks[0] or each not in idle)
    return list(map(_as_a_share, kept))


def _is_a_rate(token: Token) -> bool:
    return token.symbol == "figure" and token.value in RATES


def _as_a_share(token: Token) -> Token:
    """A rate over 20 is one over 20%."""
    if token.symbol != "quantity":
        return token
    return replace(token, value=[(op, value / 100 if value > 1 else value) for op, value in token.value])
