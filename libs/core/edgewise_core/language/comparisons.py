"""The one table of comparison operators. Nothing is coerced: a value of the wrong type fails the node."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime

import re2

from edgewise_core.values import Json, NodeFailure, equal, is_number, preview

_ORDERED = ["number", "string"]


@dataclass(frozen=True, slots=True)
class Comparator:
    wording: str
    holds: Callable[[Json, Json], bool]
    left_types: list[str] | None = None
    """The JSON types that the left side may have, if not all."""
    takes_right: bool = True
    compares_alike: bool = False
    """Both sides must be of one type for the answer to mean anything."""


def _wrong_type(expected: str, *values: Json) -> NodeFailure:
    return NodeFailure("wrong_type", f"Expected {expected}, but got {' and '.join(map(preview, values))}.")


def _ordering(compare: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool]:
    def holds(left: Json, right: Json) -> bool:
        if (is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str)):
            return compare(left, right)
        raise _wrong_type("two numbers or two strings", left, right)

    return holds


def _textual(compare: Callable[[str, str], bool]) -> Callable[[Json, Json], bool]:
    def holds(left: Json, right: Json) -> bool:
        if isinstance(left, str) and isinstance(right, str):
            return compare(left, right)
        raise _wrong_type("two strings", left, right)

    return holds


def _by_day(compare: Callable[[date, date], bool]) -> Callable[[Json, Json], bool]:
    return lambda left, right: compare(_day(left), _day(right))


def _day(value: Json) -> date:
    """A timestamp counts as the day that it names, in its own zone."""
    if isinstance(value, str) and re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T|$)", value):
        try:
            return datetime.fromisoformat(value).date()
        except ValueError:
            pass
    raise _wrong_type("a date such as 2026-03-01", value)


def _between(at_most: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool]:
    def holds(value: Json, bounds: Json) -> bool:
        match bounds:
            case [low, high]:
                return at_most(low, value) & at_most(value, high)  # `&` checks the types of both bounds
        raise _wrong_type("a list of two bounds", bounds)

    return holds


def _contains(whole: Json, part: Json) -> bool:
    if isinstance(whole, list):
        return any(equal(item, part) for item in whole)
    if isinstance(whole, str | dict) and isinstance(part, str):
        return part in whole
    raise _wrong_type("a list and an item, an object and a key, or two strings", whole, part)


def _is_empty(value: Json) -> bool:
    return value is None or value in ("", [], {})


def search(text: str, pattern: str) -> bool:
    """RE2 takes linear time whatever the pattern, so an author cannot stall the host."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.search(pattern, text, options) is not None
    except re2.error as error:
        message = f"{preview(pattern)} is not an RE2 pattern: {error.args[0].decode(errors='replace')}."
        raise NodeFailure("invalid_pattern", message) from None


def _unary(wording: str, holds: Callable[[Json], bool], left_types: list[str] | None = None) -> Comparator:
    return Comparator(wording, lambda left, _right: holds(left), left_types, takes_right=False)


_CONTAINERS = ["string", "array", "object"]

COMPARATORS: dict[str, Comparator] = {
    "eq": Comparator("equals", equal, compares_alike=True),
    "neq": Comparator("differs from", lambda left, right: not equal(left, right), compares_alike=True),
    "lt": Comparator("is less than", _ordering(operator.lt), _ORDERED, compares_alike=True),
    "lte": Comparator("is at most", _ordering(operator.le), _ORDERED, compares_alike=True),
    "gt": Comparator("is greater than", _ordering(operator.gt), _ORDERED, compares_alike=True),
    "gte": Comparator("is at least", _ordering(operator.ge), _ORDERED, compares_alike=True),
    "between": Comparator("is within", _between(_ordering(operator.le)), _ORDERED),
    "in": Comparator("is in", lambda left, right: _contains(right, left)),
    "contains": Comparator("contains", _contains, _CONTAINERS),
    "starts_with": Comparator("starts with", _textual(str.startswith), ["string"], compares_alike=True),
    "ends_with": Comparator("ends with", _textual(str.endswith), ["string"], compares_alike=True),
    "matches": Comparator("matches", _textual(search), ["string"], compares_alike=True),
    "date_eq": Comparator("is on", _by_day(operator.eq), ["string"], compares_alike=True),
    "date_before": Comparator("is before", _by_day(operator.lt), ["string"], compares_alike=True),
    "date_after": Comparator("is after", _by_day(operator.gt), ["string"], compares_alike=True),
    "date_between": Comparator("is within", _between(_by_day(operator.le)), ["string"]),
    "is_true": _unary("is true", lambda value: value is True, ["boolean"]),
    "is_false": _unary("is false", lambda value: value is False, ["boolean"]),
    "is_null": _unary("is null", lambda value: value is None),
    "is_empty": _unary("is empty", _is_empty),
    "exists": _unary("has a value", lambda _value: True),
}


def compare(op: str, left: Json, right: Json, *, ignore_case: bool = False) -> bool:
    if ignore_case and op == "matches":
        # Lowering a pattern would change what it means: \D is not \d.
        right = f"(?i){right}" if isinstance(right, str) else right
    elif ignore_case and not op.startswith("date_"):
        left, right = in_lower_case(left), in_lower_case(right)
    return COMPARATORS[op].holds(left, right)


def in_lower_case(value: Json) -> Json:
    if isinstance(value, list):
        return [in_lower_case(item) for item in value]
    if isinstance(value, dict):
        return {key.lower(): in_lower_case(item) for key, item in value.items()}
    return value.lower() if isinstance(value, str) else value
