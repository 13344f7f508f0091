"""Equality, order and truth, as formulas have them."""

from typing import Any

from edgewise_core.language.kinds import Range, Value, identity, incomparable, kind_of, order
from edgewise_core.language.operators.table import entry
from edgewise_core.values import is_number
from edgewise_core.values.numbers import comparable
from edgewise_core.values.times import Date, DateTime, Duration, Months, Time, Undefined


@entry("=")
def equals(left: Any, right: Any) -> bool:
    """Whether they are equal. Anything can be compared with null, and otherwise both are of one kind."""
    if left is None or right is None:
        return left is right
    if kind_of(left) != kind_of(right):
        raise incomparable(left, right)
    if isinstance(left, str | bool):
        return bool(left == right)
    return order(left, right) == 0 if isinstance(left, DateTime | Time) else identity(left) == identity(right)


@entry("!=")
def differs(left: Any, right: Any) -> bool:
    """Whether they are not equal."""
    return not equals(left, right)


def _order(left: Value, right: Value) -> int:
    if is_number(left) and is_number(right):
        one, other = comparable(left, right)
        return (one > other) - (one < other)
    return order(left, right)


@entry("<")
def is_less(left: Any, right: Any) -> bool:
    """Whether the left comes first. Both are numbers, texts, or times or durations of one kind."""
    return _order(left, right) < 0


@entry("<=")
def is_at_most(left: Any, right: Any) -> bool:
    """Whether the left comes first, or neither does."""
    return _order(left, right) <= 0


@entry(">")
def is_greater(left: Any, right: Any) -> bool:
    """Whether the right comes first."""
    return _order(left, right) > 0


@entry(">=")
def is_at_least(left: Any, right: Any) -> bool:
    """Whether the right comes first, or neither does."""
    return _order(left, right) >= 0


def is_within(value: Value, bounds: Range) -> bool:
    if bounds.sign in ("=", "!="):
        return equals(value, bounds.start) == (bounds.sign == "=")
    has_start, has_end = bounds.sign not in ("<", "<="), bounds.sign not in (">", ">=")
    is_past_start = not has_start or order(value, bounds.start) >= 1 - bounds.start_included
    return is_past_start and (not has_end or order(value, bounds.end) <= bounds.end_included - 1)


@entry("(in)")
def is_in(value: Any, tests: Any) -> bool:
    """Whether a value lies in a range, is in a list or in one of a list's ranges, or equals another."""
    if isinstance(tests, Range):
        return is_within(value, tests)
    if not isinstance(tests, list):
        return equals(value, tests)
    is_comparable, sought = value is None or all(test is None for test in tests), identity(value)
    for test in tests:
        if isinstance(test, Range) and not isinstance(value, Range):
            is_comparable = True
            if is_within(value, test):
                return True
        elif kind_of(test) == kind_of(value):
            is_comparable = True
            if identity(test) == sought:
                return True
    if isinstance(value, list):
        return identity(tests) == sought
    if not is_comparable:
        raise Undefined(f"looks for a {kind_of(value)} where there is none")
    return False


@entry("is")
def is_same(value1: Any = None, value2: Any = None) -> bool:
    """Whether they are the same value. Unlike `=`, it tells apart one instant in two zones."""
    if isinstance(value1, Date | Time | DateTime | Duration | Months):
        return bool(value1 == value2)
    return identity(value1) == identity(value2)


@entry("not")
def opposite(negand: bool) -> bool:
    """The opposite."""
    return not negand


def _decided(values: list[Any], *, answer: bool) -> bool:
    if any(value is answer for value in values):
        return answer
    if not all(isinstance(value, bool) for value in values):
        raise Undefined("is given something that is neither true nor false")
    return not answer


@entry("all", gathers=True)
def are_all_true(list_: list[Any]) -> bool:
    """Whether every item is true."""
    return _decided(list_, answer=False)


@entry("any", gathers=True)
def is_any_true(list_: list[Any]) -> bool:
    """Whether some item is true."""
    return _decided(list_, answer=True)
