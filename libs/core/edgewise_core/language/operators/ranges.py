"""How points and ranges lie to each other."""

from typing import Any, NamedTuple

from edgewise_core.language.kinds import Range, Value, order
from edgewise_core.language.operators.table import entry
from edgewise_core.values.times import Undefined


class _Edge(NamedTuple):
    value: Value
    side: int
    """An open start lies just after its value, and an open end just before. Infinity is twice as far."""


def _start(of: Value) -> _Edge:
    if not isinstance(of, Range):
        return _Edge(of, 0)
    if of.sign == "!=":
        raise Undefined("is given a range with a hole")
    return _Edge(None, -2) if of.sign in ("<", "<=") else _Edge(of.start, int(not of.start_included))


def _end(of: Value) -> _Edge:
    if not isinstance(of, Range):
        return _Edge(of, 0)
    return _Edge(None, 2) if of.sign in (">", ">=") else _Edge(of.end, -int(not of.end_included))


def _order(one: _Edge, other: _Edge) -> int:
    is_infinite = abs(one.side) > 1 or abs(other.side) > 1
    return (0 if is_infinite else order(one.value, other.value)) or one.side - other.side


@entry(".start")
def start_of(range_: Range) -> Any:
    """A range's start."""
    return range_.start


@entry(".end")
def end_of(range_: Range) -> Any:
    """A range's end."""
    return range_.end


@entry(".start included")
def is_start_included(range_: Range) -> bool:
    """Whether a range holds its start."""
    return range_.start_included


@entry(".end included")
def is_end_included(range_: Range) -> bool:
    """Whether a range holds its end."""
    return range_.end_included


@entry("before")
def is_before(a: Any, b: Any) -> bool:
    """Whether a point or range ends before another starts."""
    return _order(_end(a), _start(b)) < 0


@entry("after")
def is_after(a: Any, b: Any) -> bool:
    """Whether a point or range starts after another ends."""
    return is_before(b, a)


@entry("meets")
def meets(range1: Range, range2: Range) -> bool:
    """Whether the first ends on the point where the second starts."""
    return _order(_end(range1), _start(range2)) == 0


@entry("met by")
def is_met_by(range1: Range, range2: Range) -> bool:
    """Whether the first starts on the point where the second ends."""
    return meets(range2, range1)


@entry("overlaps")
def overlaps(range1: Range, range2: Range) -> bool:
    """Whether they share a point."""
    return not is_before(range1, range2) and not is_before(range2, range1)


@entry("overlaps before")
def overlaps_before(range1: Range, range2: Range) -> bool:
    """Whether the first starts earlier, and ends within the second."""
    is_earlier = _order(_start(range1), _start(range2)) < 0 and _order(_end(range1), _end(range2)) <= 0
    return is_earlier and overlaps(range1, range2)


@entry("overlaps after")
def overlaps_after(range1: Range, range2: Range) -> bool:
    """Whether the second starts earlier, and ends within the first."""
    return overlaps_before(range2, range1)


@entry("during")
def is_during(a: Any, range_: Range) -> bool:
    """Whether a point or range lies within a range."""
    return _order(_start(a), _start(range_)) >= 0 and _order(_end(a), _end(range_)) <= 0


@entry("includes")
def includes(range_: Range, b: Any) -> bool:
    """Whether a range holds all of a point or range."""
    return is_during(b, range_)


@entry("starts")
def starts(a: Any, range_: Range) -> bool:
    """Whether a point or range lies within a range, at its start."""
    return _order(_start(a), _start(range_)) == 0 and is_during(a, range_)


@entry("started by")
def is_started_by(range_: Range, b: Any) -> bool:
    """Whether a range holds a point or range, at its start."""
    return starts(b, range_)


@entry("finishes")
def finishes(a: Any, range_: Range) -> bool:
    """Whether a point or range lies within a range, at its end."""
    return _order(_end(a), _end(range_)) == 0 and is_during(a, range_)


@entry("finished by")
def is_finished_by(range_: Range, b: Any) -> bool:
    """Whether a range holds a point or range, at its end."""
    return finishes(b, range_)


@entry("coincides")
def coincides(a: Any, b: Any) -> bool:
    """Whether two points, or two ranges, are the same."""
    if isinstance(a, Range) != isinstance(b, Range):
        raise Undefined("compares a point with a range")
    return _order(_start(a), _start(b)) == 0 and _order(_end(a), _end(b)) == 0
