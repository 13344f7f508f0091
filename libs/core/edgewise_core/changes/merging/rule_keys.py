"""Tells which rule of a table is which. Ids may not: two sheets take the next free one, or are renumbered."""

from collections.abc import Callable, Collection, Hashable, Mapping
from itertools import count
from typing import NamedTuple

from edgewise_core.changes.aligning import unique_pairs


class Traits(NamedTuple):
    id: str
    tests: Hashable
    results: Hashable


def _pair(
    old: dict[str, Traits], new: dict[str, Traits], *keys: Callable[[Traits], Hashable]
) -> dict[str, str]:
    """From new to old, by each key in turn. Takes those that it pairs out of both."""
    pairs: dict[str, str] = {}
    for key in keys:
        were, are = ([(name, key(rule)) for name, rule in side.items()] for side in (old, new))
        for was, now in unique_pairs(were, are):
            pairs[now] = was
            del old[was], new[now]
    return pairs


def twins(one: dict[str, Traits], other: dict[str, Traits]) -> dict[str, str]:
    """Those of `other` that are surely one of `one`."""
    return _pair(one, other, lambda rule: (rule.tests, rule.results), lambda rule: (rule.id, rule.tests))


def origins(base: dict[str, Traits], side: dict[str, Traits]) -> dict[str, str]:
    """For each rule of a side that is not new, its id in the base."""
    found = twins(base, side)
    if sum(now != was for now, was in found.items()) > 1:  # renumbered, so an id says nothing
        return found | _pair(base, side, lambda rule: rule.tests)
    return found | _pair(
        base, side, lambda rule: (rule.id, rule.results), lambda rule: rule.tests, lambda rule: rule.id
    )


def distinct(wanted: Mapping[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """The first to want a name gets it, unless it is taken. Any other gets it with a number."""
    given, used, reserved = {}, set(taken), set(wanted.values())
    for key, name in wanted.items():
        others = (each for number in count(2) if (each := f"{name[:56]}_{number}") not in reserved)
        given[key] = next(each for each in others if each not in used) if name in used else name
        used.add(given[key])
    return given
