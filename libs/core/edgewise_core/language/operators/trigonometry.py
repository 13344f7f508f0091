"""Angles. They are worked out in IEEE doubles under either arithmetic, so they have about 16 digits."""

import math
from collections.abc import Callable
from decimal import Decimal

from edgewise_core.language.operators.table import entry, finite
from edgewise_core.values.numbers import exact


def _in_doubles(function: Callable[..., float], *numbers: Decimal) -> Decimal:
    return exact(finite(function(*(finite(float(number)) for number in numbers))))


@entry("calculation:sin", binary=math.sin)
def sine(angle: Decimal) -> Decimal:
    """The sine."""
    return _in_doubles(math.sin, angle)


@entry("calculation:cos", binary=math.cos)
def cosine(angle: Decimal) -> Decimal:
    """The cosine."""
    return _in_doubles(math.cos, angle)


@entry("calculation:tan", binary=math.tan)
def tangent(angle: Decimal) -> Decimal:
    """The tangent."""
    return _in_doubles(math.tan, angle)


@entry("calculation:asin", binary=math.asin)
def arcsine(n: Decimal) -> Decimal:
    """The arcsine."""
    return _in_doubles(math.asin, n)


@entry("calculation:acos", binary=math.acos)
def arccosine(n: Decimal) -> Decimal:
    """The arccosine."""
    return _in_doubles(math.acos, n)


@entry("calculation:atan", binary=math.atan)
def arctangent(n: Decimal) -> Decimal:
    """The arctangent."""
    return _in_doubles(math.atan, n)


@entry("calculation:atan2", binary=math.atan2)
def angle_of(y: Decimal, x: Decimal) -> Decimal:
    """The angle of a point."""
    return _in_doubles(math.atan2, y, x)


@entry("calculation:degrees", binary=math.degrees)
def in_degrees(angle: Decimal) -> Decimal:
    """The angle in degrees."""
    return _in_doubles(math.degrees, angle)


@entry("calculation:radians", binary=math.radians)
def in_radians(angle: Decimal) -> Decimal:
    """The angle in radians."""
    return _in_doubles(math.radians, angle)
