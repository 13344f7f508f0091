"""Fractions in replies work as floats do, and yet go back to the server with all their digits."""

import math
from decimal import Decimal
from typing import Self

from msgspec import Raw
from pydantic import BaseModel

from edgewise_core.values import Json
from edgewise_core.values.numbers import parse_fraction
from edgewise_core.values.wire import FOR_JSON


class LongFloat(float):
    """A number with more digits than a float holds. It prints them all, and computes as the nearest float."""

    __slots__ = ("exact",)
    exact: Decimal

    def __new__(cls, exact: Decimal) -> Self:
        number = super().__new__(cls, exact)
        number.exact = exact
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[Decimal]]:
        return type(self), (self.exact,)

    def __repr__(self) -> str:
        return str(self.exact).lower()


def as_float(text: str) -> float:
    number = parse_fraction(text)
    return LongFloat(number) if isinstance(number, Decimal) else number


def sendable(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: sendable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [sendable(item) for item in value]
    if isinstance(value, LongFloat):
        return value.exact
    if isinstance(value, float) and not math.isfinite(value):
        return Raw(b"NaN")  # for the server to refuse: a float would be written as null
    if isinstance(value, BaseModel):
        return sendable(value.model_dump(by_alias=True, context=FOR_JSON))
    return value
