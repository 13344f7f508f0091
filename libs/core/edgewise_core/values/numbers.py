"""Numbers are decimals. This is how JSON values hold them.

A whole number is an `int`. A fraction is a `float` if the float's shortest spelling is that very number, as
with 19.99, and a `Decimal` otherwise. So a float stands for its spelling, never for its binary value:
compute with `exact(number)`, and compare with `comparable`.
"""

import math
from decimal import ROUND_HALF_EVEN, Context, Decimal, InvalidOperation
from typing import Any, TypeAlias

JsonNumber: TypeAlias = int | float | Decimal

NUMBER_TYPES = frozenset({int, float, Decimal})
_DIGITS_OF_ANY_FLOAT = 15
DIGITS = 34
MOST_DIGITS = 1000
"""Whole numbers are exact up to this length, and no result is larger."""
LONG_NUMBER = f"a number has more than {MOST_DIGITS:,} digits"
_FLOAT_DIGITS = 15
"""A float holds every number of this many digits."""

DECIMALS = Context(prec=DIGITS, rounding=ROUND_HALF_EVEN, Emax=MOST_DIGITS - 1, Emin=1 - MOST_DIGITS)
UNROUNDED = Context(
    prec=4 * MOST_DIGITS, rounding=ROUND_HALF_EVEN, Emax=MOST_DIGITS - 1, Emin=1 - MOST_DIGITS
)


def is_number(value: Any) -> bool:  # noqa: ANN401 - any value
    return type(value) in NUMBER_TYPES


def exact(number: JsonNumber) -> Decimal:
    return Decimal(repr(number)) if type(number) is float else Decimal(number)


def comparable(left: JsonNumber, right: JsonNumber) -> tuple[JsonNumber, JsonNumber]:
    """Python would compare a float with another kind of number by its binary value."""
    return (left, right) if type(left) is type(right) else (exact(left), exact(right))


def is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def as_fraction(number: Decimal) -> JsonNumber:
    """As JSON values hold a number that is written with a point, like 3.0."""
    near = float(text := str(number))
    if (len(text) <= _DIGITS_OF_ANY_FLOAT and "E" not in text) or Decimal(repr(near)) == number:
        return near
    if number.adjusted() < DECIMALS.Emin:
        return 0.0
    return int(number) if is_whole(number) else number.normalize(UNROUNDED)


def as_json_number(number: Decimal) -> JsonNumber:
    return int(number) if is_whole(number) else as_fraction(number)


def parse_fraction(text: str) -> JsonNumber:
    """A number that is written with a point or an exponent. Raises ValueError if it is out of range."""
    near = float(text)
    is_short = len(text) <= _FLOAT_DIGITS and "e" not in text and "E" not in text
    if (is_short or repr(near) == text) and math.isfinite(near):
        return near
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise ValueError("a number is infinite or not a number, which JSON cannot hold")
    if not math.isfinite(near):
        raise ValueError("a number with a point or an exponent is infinite from 1.8e308 on")
    if len(text) > MOST_DIGITS or (number and number.adjusted() < DECIMALS.Emin):
        raise ValueError(LONG_NUMBER)
    return as_fraction(number)
