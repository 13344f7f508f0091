"""Tells which item of a changed list is which."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from edgewise_core.values import Json, canonical

_Old = TypeVar("_Old")
_New = TypeVar("_New")

ALIKE = 0.5
"""The least `likeness` of something to its edited self."""
MOST_COMPARISONS = 10_000
_NAMING_FIELDS = ("id", "name", "outcome")


def name_of(item: Json) -> str | None:
    names = (item.get(field) for field in _NAMING_FIELDS) if isinstance(item, dict) else ()
    return next((name for name in names if isinstance(name, str)), None)


def leaves(value: Json, at: tuple[str, ...] = ()) -> Iterator[Hashable]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*at, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, at)
    else:
        yield at, repr(value)


def likeness(one: set[Hashable], other: set[Hashable]) -> float:
    """The Dice coefficient."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1


def unique_pairs(
    old: Iterable[tuple[_Old, Hashable]], new: Iterable[tuple[_New, Hashable]]
) -> Iterator[tuple[_Old, _New]]:
    """Those that share a key with each other alone. None is no key."""
    holders: defaultdict[Hashable, tuple[list[_Old], list[_New]]] = defaultdict(lambda: ([], []))
    for before, key in old:
        holders[key][0].append(before)
    for after, key in new:
        holders[key][1].append(after)
    for key, (were, are) in holders.items():
        if key is not None and len(were) == len(are) == 1:
            yield were[0], are[0]


def best_pairs(
    old: Sequence[_Old], new: Sequence[_New], score: Callable[[_Old, _New], float]
) -> Iterator[tuple[_Old, _New]]:
    """Those that are alike, and more so than either is to any other."""
    if len(old) * len(new) > MOST_COMPARISONS:
        return
    scores = [[score(before, after) for after in new] for before in old]
    for before, row in zip(old, scores, strict=True):
        if (best := max(row, default=0)) >= ALIKE and row.count(best) == 1:
            at = row.index(best)
            if sum(other[at] >= best for other in scores) == 1:
                yield before, new[at]


def align(old: Sequence[Json], new: Sequence[Json]) -> dict[int, int]:
    """For each position in `new` whose item was there before, edited or not, its position in `old`."""
    origins = same_items(old, new)

    def unpaired() -> tuple[list[int], list[int]]:
        taken = set(origins.values())
        return (
            [at for at in range(len(old)) if at not in taken],
            [at for at in range(len(new)) if at not in origins],
        )

    gone, come = unpaired()
    named = unique_pairs(((at, name_of(old[at])) for at in gone), ((at, name_of(new[at])) for at in come))
    origins |= {now: was for was, now in named}

    gone, come = unpaired()
    were, are = ({at: set(leaves(items[at])) for at in ats} for items, ats in ((old, gone), (new, come)))

    def score(was: int, now: int) -> float:
        is_another = name_of(old[was]) != name_of(new[now]) and len(old) != len(new)
        return 0 if is_another else likeness(were[was], are[now])

    origins |= {now: was for was, now in best_pairs(gone, come, score)}

    # What is left has been replaced if as many stand in its place, between the same neighbours.
    unmoved = longest_rising([origins[at] for at in sorted(origins)])
    anchors = sorted(unmoved), sorted(now for now, was in origins.items() if was in unmoved)
    gaps: defaultdict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, positions in enumerate(unpaired()):
        for at in positions:
            gaps[bisect_left(anchors[side], at)][side].append(at)
    for gone, come in gaps.values():
        if len(gone) == len(come):
            origins.update(zip(come, gone, strict=True))
    return origins


def same_items(old: Sequence[Json], new: Sequence[Json]) -> dict[int, int]:
    """As `align`, for the items that are unchanged. Of twins, each is taken to have stayed where it was."""
    were, are = list(map(canonical, old)), list(map(canonical, new))
    shorter, shift = min(len(old), len(new)), len(old) - len(new)
    head = next((at for at in range(shorter) if were[at] != are[at]), shorter)
    origins = {at: at for at in range(head)}
    for at in reversed(range(len(new) - shorter + head, len(new))):
        if were[at + shift] == are[at]:
            origins[at] = at + shift
        elif shift:
            break
    taken = set(origins.values())
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for at, text in enumerate(were):
        if at not in taken:
            places[text].append(at)
    for at, text in enumerate(are):
        if at not in origins and places[text]:
            origins[at] = places[text].popleft()
    return origins


def longest_rising(numbers: Sequence[int]) -> set[int]:
    """Given former positions in their new order, those of the items that did not move."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        previous[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    chain, last = set(), ends[-1] if ends else None
    while last is not None:
        chain.add(last)
        last = previous[last]
    return chain
