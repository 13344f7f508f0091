"""The comparisons of the JSON form. Nothing is coerced: a value of the wrong type fails the node."""

import re
from datetime import date, datetime
from typing import Any

from edgewise_core.language.kinds import order
from edgewise_core.language.operators.logic import is_at_least, is_at_most, is_greater, is_less
from edgewise_core.language.operators.patterns import compiled_pattern
from edgewise_core.language.operators.table import entry
from edgewise_core.values import Json, NodeFailure, equal, is_number, preview
from edgewise_core.values.times import DateTime, Undefined


def _wrong_type(expected: str, *values: Json) -> NodeFailure:
    return NodeFailure("wrong_type", f"Expected {expected}, but got {' and '.join(map(preview, values))}.")


def _alike(left: Json, right: Json) -> tuple[Json, Json]:
    if (is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str)):
        return left, right
    raise _wrong_type("two numbers or two strings", left, right)


def _texts(left: Json, right: Json) -> tuple[str, str]:
    if isinstance(left, str) and isinstance(right, str):
        return left, right
    raise _wrong_type("two strings", left, right)


def _bounds(bounds: Json) -> tuple[Json, Json]:
    match bounds:
        case [low, high]:
            return low, high
    raise _wrong_type("a list of two bounds", bounds)


def named_day(value: Json) -> date:
    """A timestamp counts as the day that it names, in its own zone."""
    if isinstance(value, str) and re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T|$)", value):
        try:
            return datetime.fromisoformat(value).date()
        except ValueError:
            pass
    raise _wrong_type("a date such as 2026-03-01", value)


@entry("comparison:eq")
def eq(left: Any, right: Any) -> bool:
    """Whether it equals."""
    return equal(left, right)


@entry("comparison:neq")
def neq(left: Any, right: Any) -> bool:
    """Whether it differs from."""
    return not equal(left, right)


@entry("comparison:lt")
def lt(left: Any, right: Any) -> bool:
    """Whether it is less than."""
    return is_less(*_alike(left, right))


@entry("comparison:lte")
def lte(left: Any, right: Any) -> bool:
    """Whether it is at most."""
    return is_at_most(*_alike(left, right))


@entry("comparison:gt")
def gt(left: Any, right: Any) -> bool:
    """Whether it is greater than."""
    return is_greater(*_alike(left, right))


@entry("comparison:gte")
def gte(left: Any, right: Any) -> bool:
    """Whether it is at least."""
    return is_at_least(*_alike(left, right))


@entry("comparison:between")
def between(left: Any, right: Any) -> bool:
    """Whether it is within."""
    low, high = _bounds(right)
    return lte(low, left) & lte(left, high)  # `&` checks the types of both bounds


@entry("comparison:in")
def is_part_of(left: Any, right: Any) -> bool:
    """Whether it is in."""
    return has_part(right, left)


@entry("comparison:contains")
def has_part(left: Any, right: Any) -> bool:
    """Whether it contains."""
    if isinstance(left, list):
        return any(equal(item, right) for item in left)
    if isinstance(left, str | dict) and isinstance(right, str):
        return right in left
    raise _wrong_type("a list and an item, an object and a key, or two strings", left, right)


@entry("comparison:starts_with")
def has_prefix(left: Any, right: Any) -> bool:
    """Whether it starts with."""
    return str.startswith(*_texts(left, right))


@entry("comparison:ends_with")
def has_suffix(left: Any, right: Any) -> bool:
    """Whether it ends with."""
    return str.endswith(*_texts(left, right))


@entry("comparison:matches")
def has_pattern(left: Any, right: Any, *, ignore_case: bool = False) -> bool:
    """Whether it matches."""
    # Lowering a pattern would change what it means: \D is not \d.
    text, pattern = _texts(left, f"(?i){right}" if ignore_case and isinstance(right, str) else right)
    return compiled_pattern(pattern).search(text) is not None


@entry("comparison:date_eq")
def date_eq(left: Any, right: Any) -> bool:
    """Whether it is on."""
    return named_day(left) == named_day(right)


@entry("comparison:date_before")
def date_before(left: Any, right: Any) -> bool:
    """Whether it is before."""
    return named_day(left) < named_day(right)


@entry("comparison:date_after")
def date_later(left: Any, right: Any) -> bool:
    """Whether it is after."""
    return named_day(left) > named_day(right)


@entry("comparison:date_between")
def date_between(left: Any, right: Any) -> bool:
    """Whether it is within."""
    low, high = _bounds(right)
    return (named_day(low) <= named_day(left)) & (named_day(left) <= named_day(high))


@entry("comparison:is_true")
def is_true(left: Any) -> bool:
    """Whether it is true."""
    return left is True


@entry("comparison:is_false")
def is_false(left: Any) -> bool:
    """Whether it is false."""
    return left is False


@entry("comparison:is_null")
def is_null(left: Any) -> bool:
    """Whether it is null."""
    return left is None


@entry("comparison:is_empty")
def is_empty(left: Any) -> bool:
    """Whether it is empty."""
    return left is None or left in ("", [], {})


@entry("form:lower case")
def in_lower_case(value: Any) -> Any:
    """For a comparison that ignores case."""
    if isinstance(value, list):
        return [in_lower_case(item) for item in value]
    if isinstance(value, dict):
        return {key.lower(): in_lower_case(item) for key, item in value.items()}
    return value.lower() if isinstance(value, str) else value


def _instant(value: Json) -> DateTime | None:
    try:
        moment = DateTime.parse(value) if isinstance(value, str) else None
    except Undefined:
        return None
    return moment if moment and moment.time.zone is not None else None


@entry("form:instants")
def by_instant(left: Any, right: Any, *, op: str, revision: int = 1) -> bool:
    """A comparison with a side that is declared a `date-time`. Two instants compare across their offsets."""
    if op == "between":
        low, high = _bounds(right)
        return by_instant(low, left, op="lte", revision=revision) & by_instant(
            left, high, op="lte", revision=revision
        )
    one, other = _instant(left), _instant(right)
    if one and other and revision:  # under revision 0, they were compared as text
        left, right = order(one, other), 0
    return {"eq": eq, "neq": neq, "lt": lt, "lte": lte, "gt": gt, "gte": gte}[op](left, right)
