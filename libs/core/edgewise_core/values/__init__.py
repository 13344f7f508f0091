"""JSON values: naming, comparing, printing and casting them."""

import json
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from edgewise_core.values.codec import read_json, write_json
from edgewise_core.values.numbers import LONG_NUMBER, MOST_DIGITS, comparable, parse_fraction
from edgewise_core.values.numbers import is_number as is_number

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Cast: TypeAlias = Literal["number", "boolean", "json", "string", "python_string"]

_TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    str: "string",
    list: "array",
    dict: "object",
}
JSON_TYPES = frozenset(_TYPE_NAMES.values())
_TOO_LONG = 10**MOST_DIGITS


class NodeFailure(Exception):
    """A node cannot do its work with the values that it was given."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.is_located = False
        """The message already says where in a formula it arose."""


class TransientFailure(NodeFailure):
    """Another attempt may succeed."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after
        """The seconds that the other side asked to be left alone."""


class MissingValue(NodeFailure):
    def __init__(self, what: str) -> None:
        super().__init__("missing_value", f"{what} has no value.")


def value_too_large(limit: int) -> NodeFailure:
    return NodeFailure("limit_exceeded", f"A value is over {limit:,} bytes (the limit max_value_bytes).")


def type_name(value: Json) -> str:
    return _TYPE_NAMES[type(value)]


def equal(left: Json, right: Json) -> bool:
    """Equality as a condition sees it: 1 equals 1.0, but not true or "1"."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    if is_number(left) and is_number(right):
        left, right = comparable(left, right)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def canonical(value: Json) -> str:
    """Text that two values share exactly when they differ in key order at most. 1 and 1.0 differ."""
    return write_json(value, _CANONICAL)


def as_text(value: Json) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else write_json(value)


def preview(value: Json, width: int = 60) -> str:
    """A value as a message quotes it."""
    text = write_json(value)
    return text if len(text) <= width else f"{text[: width - 1]}…"


def check_shape(value: Json, max_nesting: int) -> None:
    """Raises ValueError unless a parsed value is JSON that can be stored and given back unchanged."""
    level, depth = [value], 0
    while level:
        below: list[Json] = []
        for item in level:
            kind = type(item)
            if kind is dict or kind is list:
                if depth == max_nesting:
                    raise TooDeep(max_nesting)
                below.extend(item.values() if kind is dict else item)
            elif kind is float and not math.isfinite(item):
                raise ValueError("a number is infinite or not a number, which JSON cannot hold")
            elif kind is int and abs(item) >= _TOO_LONG:
                raise ValueError(LONG_NUMBER)
        level, depth = below, depth + 1


class TooDeep(ValueError):
    def __init__(self, max_nesting: int) -> None:
        super().__init__(f"values are nested more than {max_nesting} deep (the limit max_nesting)")


def as_python_text(value: Json, *, is_inner: bool = False) -> str:
    """As Python prints it, with a long number as plain digits."""
    if isinstance(value, list):
        return f"[{', '.join(as_python_text(item, is_inner=True) for item in value)}]"
    if isinstance(value, dict):
        fields = (f"{name!r}: {as_python_text(item, is_inner=True)}" for name, item in value.items())
        return f"{{{', '.join(fields)}}}"
    return repr(value) if is_inner and not isinstance(value, Decimal) else str(value)


def _to_double(value: Json) -> float:
    number = float(value)
    if not math.isfinite(number):
        raise ValueError
    return number


def _to_number(value: Json) -> Json:
    _to_double(value)
    return parse_fraction(str(value).strip()) if type(value) in (str, int, Decimal) else float(value)


def _to_json(value: Json) -> Json:
    if not isinstance(value, str):
        return value
    parsed = read_json(value)
    write_json(parsed).encode()  # refuses half of a surrogate pair
    check_shape(parsed, max_nesting=200)
    return parsed


_CASTS: dict[Cast, Callable[[Json], Json]] = {
    "number": _to_number,
    "boolean": lambda value: as_text(value).lower() in ("true", "1", "yes", "on"),
    "json": _to_json,
    "string": as_text,
    "python_string": lambda value: "" if value is None else as_python_text(value),
}


CAST_TYPES: dict[Cast, str | None] = {
    "number": "number",
    "boolean": "boolean",
    "json": None,
    "string": "string",
    "python_string": "string",
}


def cast_value(value: Json, to: Cast, *, is_binary: bool = False) -> Json:
    try:
        if is_binary and to == "json" and isinstance(value, str):
            _to_json(value)
            return json.loads(value)
        return _to_double(value) if is_binary and to == "number" else _CASTS[to](value)
    except (TypeError, ValueError, OverflowError):
        raise NodeFailure("cast_failed", f"{preview(value)} cannot be cast to {to}.") from None
