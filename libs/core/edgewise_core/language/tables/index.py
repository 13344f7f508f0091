"""Tells which of a column's cells a value passes, without looking at each.

Most cells only compare the value with constants of one kind. Along the order of that kind, such a cell flips
between true and false at a few cuts. A set of rules is an integer, with a bit for each rule.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.kinds import Value, place_in_order
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.tables.grid import parse_test
from edgewise_core.language.tree import Tree
from edgewise_core.values import NodeFailure
from edgewise_core.values.times import Date, Undefined

Rules: TypeAlias = int
Cut: TypeAlias = tuple[Any, int]
"""A place in the order, and whether the cut is just before it or just after it."""

BEFORE, _AFTER = 0, 1
_SIGNS = {
    ">=": (False, (BEFORE,)),
    ">": (False, (_AFTER,)),
    "<": (True, (BEFORE,)),
    "<=": (True, (_AFTER,)),
    "=": (False, (BEFORE, _AFTER)),
    "(in)": (False, (BEFORE, _AFTER)),
    "!=": (True, (BEFORE, _AFTER)),
}
"""Whether it holds for the lowest values, and where it flips."""
_OF_A_TEXT = ("date", "time", "date and time", "duration")
_MOST_SNAPSHOTS = 1024
"""One for each cut would take memory by the square of the rules."""
_FARTHEST_LOOK = 1000


class Flips(NamedTuple):
    scale: Hashable
    """None if the cell gives the same for all values but null."""
    starts_true: bool
    cuts: list[Cut]


def members(rules: Rules) -> Iterator[int]:
    while rules:
        lowest = rules & -rules
        yield lowest.bit_length() - 1
        rules ^= lowest


def _set_of(rules: Iterable[int], count: int) -> Rules:
    bits = bytearray(count // 8 + 1)
    for rule in rules:
        bits[rule >> 3] |= 1 << (rule & 7)
    return int.from_bytes(bits, "little")


def place_of(value: Value) -> tuple[Hashable, Any] | None:
    if isinstance(value, bool):
        return "boolean", value
    try:
        return place_in_order(value)
    except Undefined:
        return None


def constant_of(tree: Tree) -> Value:
    """Null unless it is one."""
    match tree:
        case t.Literal(value):
            return value
        case t.Apply(function, (t.Literal(str(text)),)) if function in _OF_A_TEXT:
            with suppress(NodeFailure):
                return OPERATORS[function](text)
    return None


def flips_of(test: Tree) -> Flips | None:
    """None unless the test is sure not to fail for any value on the scale."""
    match test:
        case t.Apply(sign, (t.Name(name), bound)) if sign in _SIGNS and name == SUBJECT:
            starts_true, sides = _SIGNS[sign]
            if (found := place_of(constant_of(bound))) and (sides[1:] or found[0] != "boolean"):
                return Flips(found[0], starts_true, [(found[1], side) for side in sides])
        case t.Apply("=" | "!=" as sign, (t.First((t.Name(name), t.NULL)), t.NULL)) if name == SUBJECT:
            return Flips(None, sign == "!=", [])
        case t.Apply("not", (inner,)):
            return (flips := flips_of(inner)) and flips._replace(starts_true=not flips.starts_true)
        case t.And(parts) | t.Or(parts):
            known = list(filter(None, map(flips_of, parts)))
            if len(known) == len(parts):
                return _combined(known, len(parts) if isinstance(test, t.And) else 1)
    return None


def _combined(parts: Sequence[Flips], needed: int) -> Flips | None:
    """True wherever enough of the parts are."""
    scales = {part.scale for part in parts} - {None}
    if len(scales) > 1:
        return None
    holding = sum(part.starts_true for part in parts)
    whole = Flips(next(iter(scales), None), holding >= needed, [])
    for cut, change in sorted(
        (cut, -1 if part.starts_true == (at % 2 == 0) else 1)
        for part in parts
        for at, cut in enumerate(part.cuts)
    ):
        if (holding >= needed) != (holding + change >= needed):
            if whole.cuts[-1:] == [cut]:
                whole.cuts.pop()
            else:
                whole.cuts.append(cut)
        holding += change
    return whole


def exclude_each_other(one: str, other: str) -> bool:
    """Whether two cells are sure to have no value that passes both."""
    both = flips_of(t.And((parse_test(one), parse_test(other))))
    return both is not None and both.scale is not None and not (both.starts_true or both.cuts)


def passing_values(test: Tree) -> Iterator[Value]:
    """Some that are sure to pass a test, taken from its constants and from next to them."""
    if flips := flips_of(test):
        for value in (near for part in t.parts_in(test) for near in _around(constant_of(part))):
            found = place_of(value)
            if found and found[0] == flips.scale:
                has_flipped = bisect_right(flips.cuts, (found[1], BEFORE)) % 2 == 1
                yield from [value] * (flips.starts_true != has_flipped)


def _around(value: Value) -> list[Value]:
    match value:
        case bool():
            return [value, not value]
        case Decimal():
            return [value, value + 1, value - 1]
        case Date(ordinal):
            return [value, Date(ordinal + 1), Date(ordinal - 1)]
        case str():
            return [value, f"not {value}"]
    return [value]


class _Scale:
    """The cells of one column that compare with one kind of value."""

    def __init__(self, cells: dict[int, Flips], count: int) -> None:
        self.known = _set_of(cells, count)
        flips = sorted(((cut, rule) for rule, each in cells.items() for cut in each.cuts), key=itemgetter(0))
        self._cuts, self._flipped = [cut for cut, _ in flips], [rule for _, rule in flips]
        self._snapshots = [_set_of((rule for rule, each in cells.items() if each.starts_true), count)]
        self._ends = [0]
        """How many flips each snapshot has had. None splits a cut, as no value lies within one."""
        stride = len(flips) // _MOST_SNAPSHOTS + 1
        while (start := self._ends[-1]) < len(flips):
            end = bisect_right(self._cuts, self._cuts[min(start + stride, len(flips)) - 1])
            self._snapshots.append(self._flipping(self._snapshots[-1], start, end))
            self._ends.append(end)

    def _flipping(self, passed: Rules, start: int, end: int) -> Rules:
        for rule in self._flipped[start:end]:
            passed ^= 1 << rule
        return passed

    def passed(self, place: Value) -> Rules:
        end, ends = bisect_right(self._cuts, (place, BEFORE)), self._ends
        if ends[at := bisect_left(ends, end)] == end:
            return self._snapshots[at]
        if ends[at] - end < end - ends[at - 1]:  # from the nearer one, as a second flip undoes the first
            return self._flipping(self._snapshots[at], end, ends[at])
        return self._flipping(self._snapshots[at - 1], ends[at - 1], end)

    def neighbours(self, place: Value, among: Rules) -> Iterator[tuple[Decimal, int]]:
        if type(place) not in (int, Decimal) or not self._cuts:
            return
        middle, span = bisect_right(self._cuts, (place, BEFORE)), self._cuts[-1][0] - self._cuts[0][0]
        for way in (range(middle - 1, -1, -1), range(middle, len(self._cuts))):
            for at in islice(way, _FARTHEST_LOOK):
                if among >> self._flipped[at] & 1:
                    yield (
                        Decimal(abs(self._cuts[at][0] - place)) / (span or abs(place) or 1),
                        self._flipped[at],
                    )
                    break


class ColumnIndex:
    def __init__(self, cells: Sequence[t.Formula]) -> None:
        by_scale: dict[Hashable, dict[int, Flips]] = defaultdict(dict)
        for rule, cell in enumerate(cells):
            if flips := flips_of(cell.body):
                by_scale[flips.scale][rule] = flips
        self._open = _set_of((rule for rule, cell in enumerate(cells) if cell.body == t.TRUE), len(cells))
        about_null = _Scale(by_scale.pop(None, {}), len(cells))
        self._on_any_scale = self._open | about_null.known, self._open | about_null.passed(0)
        self._scales = {scale: _Scale(each, len(cells)) for scale, each in by_scale.items()}

    def look_up(self, value: Value) -> tuple[Rules, Rules]:
        """The rules whose cell is sure to give true or false, and those of them for which that is true."""
        if value is None:
            return self._open, self._open
        known, passed = self._on_any_scale
        if (found := place_of(value)) and (scale := self._scales.get(found[0])):
            return known | scale.known, passed | scale.passed(found[1])
        return known, passed

    def neighbours(self, value: Value, among: Rules) -> list[tuple[Decimal, int]]:
        """The rules with the closest bound on each side, and how far that is as a share of all the bounds."""
        if (found := place_of(value)) and (scale := self._scales.get(found[0])):
            with suppress(ArithmeticError):  # too far to measure
                return list(scale.neighbours(found[1], among))
        return []
