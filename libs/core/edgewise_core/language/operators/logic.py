"""Equality, order and truth, as formulas have them."""

import operator
from functools import partial
from typing import Any

from edgewise_core.language.kinds import Range, Value, identity, incomparable, kind_of, order
from edgewise_core.language.operators.modelling import ORDERED, Logic, Term, both, ordering
from edgewise_core.language.operators.table import entry
from edgewise_core.values import is_number
from edgewise_core.values.numbers import comparable
from edgewise_core.values.times import Date, DateTime, Duration, Months, Time, Undefined

_MODELLED = (*ORDERED, "boolean", "list", "context")


def _model_equals(logic: Logic, left: Term, right: Term) -> Term:
    has_null = logic.some(logic.is_a(left, "null"), logic.is_a(right, "null"))
    logic.fails_if(logic.no(logic.some(has_null, both(logic, left, right, *_MODELLED))))
    return logic.equal(left, right)


@entry("=", model=_model_equals)
def equals(left: Any, right: Any) -> bool:
    """Whether they are equal. Anything can be compared with null, and otherwise both are of one kind."""
    if left is None or right is None:
        return left is right
    if kind_of(left) != kind_of(right):
        raise incomparable(left, right)
    if isinstance(left, str | bool):
        return bool(left == right)
    return order(left, right) == 0 if isinstance(left, DateTime | Time) else identity(left) == identity(right)


@entry("!=", model=lambda logic, left, right: logic.no(_model_equals(logic, left, right)))
def differs(left: Any, right: Any) -> bool:
    """Whether they are not equal."""
    return not equals(left, right)


def _order(left: Value, right: Value) -> int:
    if is_number(left) and is_number(right):
        one, other = comparable(left, right)
        return (one > other) - (one < other)
    return order(left, right)


@entry("<", model=ordering(operator.lt))
def is_less(left: Any, right: Any) -> bool:
    """Whether the left comes first. Both are numbers, texts, or times or durations of one kind."""
    return _order(left, right) < 0


@entry("<=", model=ordering(operator.le))
def is_at_most(left: Any, right: Any) -> bool:
    """Whether the left comes first, or neither does."""
    return _order(left, right) <= 0


@entry(">", model=ordering(operator.gt))
def is_greater(left: Any, right: Any) -> bool:
    """Whether the right comes first."""
    return _order(left, right) > 0


@entry(">=", model=ordering(operator.ge))
def is_at_least(left: Any, right: Any) -> bool:
    """Whether the right comes first, or neither does."""
    return _order(left, right) >= 0


def is_within(value: Value, bounds: Range) -> bool:
    if bounds.sign in ("=", "!="):
        return equals(value, bounds.start) == (bounds.sign == "=")
    has_start, has_end = bounds.sign not in ("<", "<="), bounds.sign not in (">", ">=")
    is_past_start = not has_start or order(value, bounds.start) >= 1 - bounds.start_included
    return is_past_start and (not has_end or order(value, bounds.end) <= bounds.end_included - 1)


def _model_is_in(logic: Logic, value: Term, tests: Term) -> Term | None:
    if (items := logic.items(tests)) is None:
        logic.only_if(logic.no(logic.is_a(tests, "list")))
        return _model_equals(logic, value, tests)
    logic.only_if(logic.no(logic.is_a(value, "list")))
    logic.only_if(logic.every(*(logic.is_a(item, "null", *_MODELLED) for item in items)))
    is_comparable = logic.some(
        logic.is_a(value, "null"),
        logic.every(*(logic.is_a(item, "null") for item in items)),
        *(both(logic, value, item, *_MODELLED) for item in items),
    )
    logic.fails_if(logic.no(is_comparable))
    return logic.some(*(logic.equal(value, item) for item in items))


@entry("(in)", model=_model_is_in)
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


@entry("not", model=lambda logic, negand: logic.no(logic.measure(negand, "boolean")))
def opposite(negand: bool) -> bool:
    """The opposite."""
    return not negand


def _decided(values: list[Any], *, answer: bool) -> bool:
    if any(value is answer for value in values):
        return answer
    if not all(isinstance(value, bool) for value in values):
        raise Undefined("is given something that is neither true nor false")
    return not answer


def _model_decided(logic: Logic, values: Term, *, answer: bool) -> Term | None:
    if (items := logic.items(values)) is None:
        return None
    is_decided = logic.some(*(logic.equal(item, logic.literal(answer)) for item in items))
    are_truths = logic.every(*(logic.is_a(item, "boolean") for item in items))
    logic.fails_if(logic.no(logic.some(is_decided, are_truths)))
    return is_decided if answer else logic.no(is_decided)


@entry("all", gathers=True, model=partial(_model_decided, answer=False))
def are_all_true(list_: list[Any]) -> bool:
    """Whether every item is true."""
    return _decided(list_, answer=False)


@entry("any", gathers=True, model=partial(_model_decided, answer=True))
def is_any_true(list_: list[Any]) -> bool:
    """Whether some item is true."""
    return _decided(list_, answer=True)
