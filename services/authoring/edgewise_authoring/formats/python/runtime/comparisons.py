import re
from contextlib import suppress
from datetime import date, datetime

from edgewise_authoring.formats.python.runtime.values import Json, is_number, wrong_type


def equal(left: Json, right: Json) -> bool:
    """1 equals 1.0, but not True."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def compare(left: Json, right: Json) -> int:
    """Below 0 if the left comes first, and above 0 if the right does."""
    if (is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str)):
        return int(left > right) - int(left < right)
    raise wrong_type("two numbers or two strings", left, right)


def two_bounds(bounds: Json) -> tuple[Json, Json]:
    match bounds:
        case [low, high]:
            return low, high
    raise wrong_type("a list of two bounds", bounds)


def is_between(value: Json, bounds: Json) -> bool:
    low, high = two_bounds(bounds)
    return max(compare(low, value), compare(value, high)) <= 0


def contains(whole: Json, part: Json) -> bool:
    if isinstance(whole, list):
        return any(equal(item, part) for item in whole)
    if isinstance(whole, str | dict) and isinstance(part, str):
        return part in whole
    raise wrong_type("a list and an item, an object and a key, or two strings", whole, part)


def is_in(part: Json, whole: Json) -> bool:
    return contains(whole, part)


def only_text(value: Json) -> str:
    if isinstance(value, str):
        return value
    raise wrong_type("a string", value)


def starts_with(text: Json, start: Json) -> bool:
    return only_text(text).startswith(only_text(start))


def ends_with(text: Json, end: Json) -> bool:
    return only_text(text).endswith(only_text(end))


def matches(text: Json, pattern: str) -> bool:
    return re.search(pattern, only_text(text)) is not None


def day_of(value: Json) -> date:
    """A timestamp counts as the day that it names, in its own zone."""
    if isinstance(value, str) and re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T|$)", value):
        with suppress(ValueError):
            return datetime.fromisoformat(value).date()
    raise wrong_type("a date such as 2026-03-01", value)


def compare_days(left: Json, right: Json) -> int:
    return (day_of(left) - day_of(right)).days


def is_between_days(value: Json, bounds: Json) -> bool:
    first, last = map(day_of, two_bounds(bounds))
    return first <= day_of(value) <= last


def is_empty(value: Json) -> bool:
    return value in (None, "", [], {})


def lowered(value: Json) -> Json:
    if isinstance(value, list):
        return [lowered(item) for item in value]
    if isinstance(value, dict):
        return {key.lower(): lowered(item) for key, item in value.items()}
    return value.lower() if isinstance(value, str) else value
