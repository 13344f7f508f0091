"""The values of the language. They are JSON's, and also times, ranges and functions."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.codec import write_json
from edgewise_core.values.numbers import NUMBER_TYPES, UNROUNDED, as_json_number, exact
from edgewise_core.values.times import DAY, SECOND, Date, DateTime, Duration, Months, Time, Undefined

Value: TypeAlias = Any


@dataclass(frozen=True, slots=True)
class Range:
    start: Value
    end: Value
    start_included: bool
    end_included: bool
    sign: str | None = None
    """For one that was written as a comparison, such as `< 5`."""


@dataclass(frozen=True, slots=True)
class Function:
    call: Callable[..., Value]
    parameters: tuple[str, ...] | None = None
    """None for a built-in one, which checks its arguments itself."""


class Shown(str):
    """The text that stands in JSON for a time, a range or a function, and remembers which.

    So a value keeps its kind from one DMN decision to the next. To all else, it is a text like any other.
    """

    __slots__ = ("value",)
    value: Value

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    Decimal: "number",
    str: "string",
    Shown: "string",
    list: "list",
    dict: "context",
    Date: "date",
    Time: "time",
    DateTime: "date and time",
    Duration: "days and time duration",
    Months: "years and months duration",
    Range: "range",
    Function: "function",
}
"""By their names in FEEL."""
TEMPORAL_TYPES = (Date, Time, DateTime, Duration, Months)


def kind_of(value: Value) -> str:
    return KINDS[type(value)]


def place_in_order(value: Value) -> tuple[Hashable, Any]:  # noqa: PLR0911 - one for each kind
    """A scale, and the value's place on it. Only values on one scale can be compared."""
    if type(value) in NUMBER_TYPES:
        return "number", exact(value)
    match value:
        case str():
            return "string", value
        case Date():
            return "date", value.ordinal
        case DateTime():
            return ("date and time", value.time.zone is None), value.instant
        case Time():
            offset = value.offset
            return ("time", value.zone if offset is None else 0), value.nanoseconds - (offset or 0) * SECOND
        case Duration():
            return "duration", value.nanoseconds
        case Months():
            return "months", value.count
    raise Undefined(f"cannot be worked out, as a {kind_of(value)} has no order")


def order(left: Value, right: Value) -> int:
    """Negative if the left comes first, and 0 if neither does."""
    (scale, one), (other_scale, other) = place_in_order(left), place_in_order(right)
    if scale != other_scale:
        raise incomparable(left, right)
    return int(one > other) - int(one < other)


def incomparable(left: Value, right: Value) -> Undefined:
    if kind_of(left) == kind_of(right):
        return Undefined("compares times of which one has no fixed offset")
    return Undefined(f"compares a {kind_of(left)} with a {kind_of(right)}")


def identity(value: Value) -> Hashable:
    """Two values have the same one exactly when they are equal."""
    match value:
        case None | bool() | Function():
            return "itself", value
        case list():
            return "list", *map(identity, value)
        case dict():
            return "context", frozenset((name, identity(item)) for name, item in value.items())
        case Range():
            ends = identity(value.start), identity(value.end)
            return "range", ends, value.start_included, value.end_included, value.sign
    scale, place = place_in_order(value)
    # As text, since an author could choose numbers whose hashes all collide.
    return scale, str(place.normalize(UNROUNDED) or 0) if scale == "number" else str(place)


def spelt(value: Value) -> str:  # noqa: PLR0911 - one for each kind
    """As a formula would write it."""
    match value:
        case None | bool() | str():
            return write_json(value)
        case int() | float() | Decimal():
            return format(exact(value).normalize(UNROUNDED) or Decimal(0), "f")
        case list():
            return f"[{', '.join(map(spelt, value))}]"
        case dict():
            return f"{{{', '.join(f'{write_json(name)}: {spelt(item)}' for name, item in value.items())}}}"
        case Range(sign=str(sign)):
            return f"{sign} {spelt(value.end if sign.startswith('<') else value.start)}"
        case Range():
            ends = f"{spelt(value.start)}..{spelt(value.end)}"
            return f"{'(['[value.start_included]}{ends}{')]'[value.end_included]}"
        case Function():
            return f"function({', '.join(value.parameters or ())})"
    return f'@"{value}"'


def quoted(value: Value, width: int = 60) -> str:
    """A value as a message shows it."""
    text = spelt(value)
    return text if len(text) <= width else f"{text[: width - 1]}…"


def as_json(value: Value, *, names_zones: bool = False) -> Json:
    """Times become ISO 8601 text, which has offsets and no names of zones.

    With `names_zones`, as for a lenient formula, nothing is lost: what JSON cannot hold is `Shown`.
    """
    kind = type(value)
    if kind is Decimal:
        return as_json_number(value)
    if kind is list:
        return [as_json(item, names_zones=names_zones) for item in value]
    if kind is dict:
        return {name: as_json(item, names_zones=names_zones) for name, item in value.items()}
    if names_zones and kind in (*TEMPORAL_TYPES, Range, Function):
        shown = Shown(value if kind in TEMPORAL_TYPES else spelt(value))
        shown.value = value
        return shown
    if kind is DateTime:
        value = DateTime(value.date, Time(value.clock % DAY, value.offset))
    if kind is Range or kind is Function:
        raise NodeFailure("wrong_type", f"{quoted(value)} is a {kind_of(value)}, which JSON cannot hold.")
    return str(value) if kind in TEMPORAL_TYPES else value
