"""From one kind of value to another."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from edgewise_core.language.kinds import TEMPORAL_TYPES, Range, Value, order, spelt
from edgewise_core.language.operators.dates import day_of, model_day, with_time
from edgewise_core.language.operators.modelling import DATE, DURATION, INSTANT, MONTHS, Logic, Term
from edgewise_core.language.operators.table import entry
from edgewise_core.values import (
    Cast,
    Json,
    NodeFailure,
    as_python_text,
    as_text,
    cast_value,
    is_number,
    preview,
)
from edgewise_core.values.codec import read_json
from edgewise_core.values.numbers import exact, is_whole, parse_fraction
from edgewise_core.values.times import (
    HOUR,
    MINUTE,
    SECOND,
    Date,
    DateTime,
    Duration,
    Months,
    Time,
    Undefined,
    parse_duration,
    parse_temporal,
)

_NUMBER = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_MAKER = "@|date and time|date|time|duration"
_ENDPOINT = rf"\s*+(?:({_MAKER})\s*+\(?\s*+)?({_QUOTED})(?(1)\s*+\)?)|\s*+({_NUMBER.pattern})"
_LARGEST_DOUBLE = 10**308
_FIXED_POINT = re.compile(r"[^#]*[fF%]")


@entry("string")
def string_of(from_: Any) -> str | None:
    """As text. Null stays null."""
    if from_ is None or isinstance(from_, str):
        return from_
    return str(from_) if isinstance(from_, TEMPORAL_TYPES) else spelt(from_)


@entry("number")
def number_of(
    from_: str, grouping_separator: str | None = None, decimal_separator: str | None = None
) -> Decimal:
    """The number that a text spells, as in `number("1.000,5", ".", ",")`."""
    if grouping_separator not in (None, " ", ",", ".") or decimal_separator not in (None, ",", "."):
        raise Undefined(
            "needs a space, a comma or a point between groups, and a comma or a point before decimals"
        )
    if grouping_separator and grouping_separator == decimal_separator:
        raise Undefined("needs two different separators")
    text = from_.replace(grouping_separator, "") if grouping_separator else from_
    if decimal_separator == ",":
        text = text.translate({ord(","): ".", ord("."): ","})
    if not _NUMBER.fullmatch(text):
        raise Undefined("is given a text that is not a number")
    return exact(parse_fraction(text))


def _whole_numbers(*numbers: Decimal) -> list[int]:
    if not all(map(is_whole, numbers)):
        raise Undefined("needs whole numbers")
    return list(map(int, numbers))


def _model_read(kinds: Sequence[str], logic: Logic, value: Term) -> Term:
    found = logic.choose(logic.is_a(value, "string"), logic.parsed(value, *kinds), value)
    logic.only_if(logic.is_a(found, *kinds))
    return found


def _model_date_from(logic: Logic, value: Term) -> Term:
    found = logic.choose(logic.is_a(value, "string"), logic.parsed(value, DATE), value)
    logic.fails_if(logic.no(logic.is_a(found, DATE, INSTANT)))
    return logic.make(DATE, model_day(logic, found))


@entry("date", model=_model_date_from)
def date_from(from_: str | Date | DateTime) -> Date:
    """The day that a text such as "2026-03-01" spells, or the day of a date and time."""
    return Date.parse(from_) if isinstance(from_, str) else day_of(from_)


def _model_date_of(logic: Logic, year: Term, month: Term, day: Term) -> Term:
    found = logic.ordinal(year, month, day)
    are_whole = logic.every(*(logic.floor(each) == each for each in (year, month, day)))
    is_in_month = logic.every(day >= 1, found == logic.ordinal(year, month, day - 1) + 1)
    logic.fails_if(logic.no(logic.every(are_whole, month >= 1, month <= 12, is_in_month)))  # noqa: PLR2004
    return logic.make(DATE, found)


@entry("date", model=_model_date_of)
def date_of(year: Decimal, month: Decimal, day: Decimal) -> Date:
    """The day with these numbers."""
    return Date.of(*_whole_numbers(year, month, day))


@entry("time")
def time_from(from_: str | Time | Date | DateTime) -> Time:
    """The time that a text such as "09:30:00+02:00" spells, or the time of a date and time."""
    if isinstance(from_, str):
        return Time.parse(from_)
    return from_ if isinstance(from_, Time) else with_time(from_).time


@entry("time")
def time_of(hour: Decimal, minute: Decimal, second: Decimal, offset: Duration | None = None) -> Time:
    """The time with these numbers."""
    hours, minutes = _whole_numbers(hour, minute)
    if hours not in range(24) or minutes not in range(60) or not 0 <= second < MINUTE // SECOND:
        raise Undefined("is not a time of day")
    return Time(
        hours * HOUR + minutes * MINUTE + int(second * SECOND),
        offset.nanoseconds // SECOND if offset else None,
    )


@entry("date and time", model=partial(_model_read, (INSTANT,)))
def date_and_time_from(from_: str | DateTime) -> DateTime:
    """What a text such as "2026-03-01T09:30:00Z" or "2026-03-01T09:30:00@Europe/Paris" spells."""
    if isinstance(from_, DateTime):
        return from_
    return DateTime.parse(from_) if ":" in from_ else DateTime(Date.parse(from_), Time(0))


@entry("date and time")
def date_and_time_of(date: Date | DateTime, time: Time) -> DateTime:
    """A time on a day."""
    return DateTime(day_of(date), time)


@entry("duration", model=partial(_model_read, (DURATION, MONTHS)))
def duration_from(from_: str | Duration | Months) -> Duration | Months:
    """What a text such as "P1Y6M" or "P2DT12H" spells."""
    return parse_duration(from_) if isinstance(from_, str) else from_


def _endpoint(text: str) -> tuple[Value, str]:
    """Also gives the text after it."""
    if not (found := re.match(_ENDPOINT, text)):
        raise Undefined("needs a literal at each end")
    maker, quotation, number = found.groups()
    rest = text[found.end() :].lstrip()
    if number:
        return parse_fraction(number), rest
    if maker == "@" and found[0].endswith(")"):  # it closes the range
        rest = f"){rest}"
    return parse_temporal(read_json(quotation)) if maker else read_json(quotation), rest


@entry("range")
def range_from(from_: str) -> Range:
    """The range that a text such as "[18..65)" spells."""
    text = from_.strip()
    start, rest = _endpoint(text[1:])
    end, closing = _endpoint(rest.removeprefix(".."))
    if (
        text[0] not in "[(]"
        or not rest.startswith("..")
        or closing not in ("]", ")", "[")
        or order(start, end) > 0
    ):
        raise Undefined("is not given a rising range such as [18..65)")
    return Range(start, end, text[0] == "[", closing == "]")


def _model_cast(logic: Logic, value: Term, *, to: Cast, is_binary: bool) -> Term:
    if to == "json":
        logic.only_if(logic.no(logic.is_a(value, "string")))
        return value
    if to == "number":
        logic.only_if(logic.is_a(value, "number"))
        logic.may_fail_if_beyond(logic.measure(value, "number"), _LARGEST_DOUBLE)
        return logic.written(value, as_double=is_binary)
    kind = "boolean" if to == "boolean" else "string"
    other = logic.call(f"a cast to {to}", partial(cast_value, to=to), value, gives=[kind])
    return logic.choose(logic.is_a(value, kind), value, other)


@entry("form:cast", model=_model_cast)
def cast(value: Any, *, to: Any, is_binary: bool = False) -> Any:
    """An end's cast."""
    return cast_value(value, to, is_binary=is_binary)


def _model_printed(logic: Logic, value: Term, *, path: str, **settings: Any) -> Term:
    """The path is only for the message, so it is no part of the name: a renamed node prints the same."""
    kinds = ["string", "broken"] if settings["spec"] else ["string"]
    text = logic.call(
        f"a placeholder: {settings}", partial(printed, path=path, **settings), value, gives=kinds
    )
    return text if settings["spec"] else logic.choose(logic.is_a(value, "string"), value, text)


@entry("form:print", model=_model_printed)
def printed(value: Any, *, path: str, spec: str | None, is_optional: bool, is_binary: bool = False) -> str:
    """A placeholder's text: as JSON without a specification, and otherwise as Python's `format` has it."""
    if is_optional and value is None:
        return ""
    if spec is None:
        return as_text(value)
    try:
        return _formatted(value, spec, is_binary=is_binary)
    except (TypeError, ValueError, OverflowError):
        message = f"{path} is {preview(value)}, which the format {spec!r} cannot print."
        raise NodeFailure("wrong_type", message) from None


def _formatted(value: Json, spec: str, *, is_binary: bool) -> str:
    if not spec:
        return as_python_text(value)
    if (
        is_number(value) and not is_binary and _FIXED_POINT.fullmatch(spec)
    ):  # as a float, 2.675 is below the tie
        head, underscore, tail = spec.rpartition("_")
        if underscore and not tail.startswith(("<", ">", "=", "^")):  # Decimal groups only with commas
            return format(exact(value), f"{head},{tail}").replace(",", "_")
        return format(exact(value), spec)
    return format(value, spec)
