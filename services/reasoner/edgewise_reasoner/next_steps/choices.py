"""The chance of each option: by the shipped weights of its traits, and then by the tenant's habits."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

from pydantic import BaseModel

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_SHIPPED_COUNTS_FOR = 4
"""How many of the tenant's workflows the shipped weights weigh as much as."""
_NAMES_SHARE = 0.8

_Key = TypeVar("_Key")
Habit: TypeAlias = tuple[str, ...]
"""A situation and what was chosen in it, in terms that carry over to another workflow."""


class Option(NamedTuple):
    habit: Habit
    traits: list[str]


class Weights(BaseModel):
    """Of two logistic regressions, which `benchmarks/next_steps.py` fits."""

    following: dict[str, float]
    reading: dict[str, float]
    successions: dict[str, dict[str, int]]
    """By type, how often each other followed it. These only go into reasons."""


@cache
def shipped_weights() -> Weights:
    return Weights.model_validate_json(WEIGHTS_FILE.read_bytes())


def chances(
    options: Mapping[_Key, Option],
    weights: Mapping[str, float],
    habits: Mapping[Habit, int],
    named: Collection[_Key],
) -> dict[_Key, float]:
    """They add up to one. `named` are the options that a port's name and type speak for."""
    scores = {
        key: 1 / (1 + math.exp(-sum(weights.get(trait, 0) for trait in each.traits)))
        for key, each in options.items()
    }
    by_habit: dict[Habit, float] = defaultdict(float)
    for key, option in options.items():
        by_habit[option.habit] += scores[key]
    counts = [habits.get(habit, 0) for habit in by_habit]
    # A habit counts as far as the tenant keeps to it: thinly spread counts know less than the traits.
    agreement = sum((count / sum(counts)) ** 2 for count in counts if count)
    usual = {
        key: habits.get(each.habit, 0) * scores[key] / by_habit[each.habit] for key, each in options.items()
    }
    fitting = _mixed(scores, {key: scores[key] for key in named}, _NAMES_SHARE)
    return _mixed(fitting, usual, agreement**2 * sum(counts) / (sum(counts) + _SHIPPED_COUNTS_FOR))


def _mixed(first: Mapping[_Key, float], second: Mapping[_Key, float], share: float) -> dict[_Key, float]:
    """Each is scaled to add up to one, and the second has this share, unless it is empty."""
    total, other = sum(first.values()), sum(second.values())
    if not other:
        return {key: first[key] / total for key in first}
    return {key: (1 - share) * first[key] / total + share * second.get(key, 0) / other for key in first}
