"""One order for a list that two sides added to, took from and reordered."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from edgewise_core.changes.aligning import longest_rising

_MOST_MOVES = 200


def moved(base: Sequence[str], side: Sequence[str]) -> set[str]:
    """Both have the same keys."""
    places = {key: at for at, key in enumerate(base)}
    unmoved = longest_rising([places[key] for key in side])
    return {key for key in side if places[key] not in unmoved}


def woven(
    unmoved: Sequence[str], ours: Sequence[str], theirs: Sequence[str], left_alone: Sequence[Collection[str]]
) -> list[str]:
    """What a side added or moved follows the unmoved key that it follows there, ours before theirs.

    `left_alone` has, for each side, the keys that only the other side places.
    """
    fixed = set(unmoved)
    gaps: defaultdict[str | None, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for at, side in enumerate((ours, theirs)):
        anchor = None
        for key in side:
            if key in fixed:
                anchor = key
            elif key not in left_alone[at]:
                gaps[anchor][at].append(key)
    placed_by_us = {key for own, _ in gaps.values() for key in own}
    order: list[str] = []
    for anchor in (None, *unmoved):
        own, other = gaps[anchor]
        shared, waiting = set(own) & set(other), list[str]()
        leading: dict[str, list[str]] = {}
        for key in other:
            if key in shared:
                leading[key], waiting = waiting, []
            elif key not in placed_by_us:
                waiting.append(key)
        order += [] if anchor is None else [anchor]
        order += [each for key in own for each in (*leading.get(key, ()), key)] + waiting
    return order


def keeps_both(orders: Sequence[Sequence[str]], moves: Collection[str]) -> bool:
    """Given the base, ours, theirs and the result: whether just those pairs swap that a side swapped."""
    if len(moves) > _MOST_MOVES:
        return False
    for key in moves:
        base, ours, theirs, result = (set(order[: order.index(key)]) for order in orders)
        if base ^ result != (base ^ ours) | (base ^ theirs):
            return False
    return True
