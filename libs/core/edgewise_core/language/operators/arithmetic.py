"""Arithmetic in decimals of 34 digits, with ties to even. Whole numbers stay exact beyond that."""

import math
import operator
from collections.abc import Callable
from decimal import (
    ROUND_CEILING,
    ROUND_DOWN,
    ROUND_FLOOR,
    ROUND_HALF_DOWN,
    ROUND_HALF_EVEN,
    ROUND_HALF_UP,
    ROUND_UP,
    Context,
    Decimal,
)

from edgewise_core.language.operators.table import entry
from edgewise_core.values.numbers import DECIMALS, DIGITS, UNROUNDED, is_whole
from edgewise_core.values.times import Undefined

GUARDED = Context(prec=DIGITS + 16)
"""For the steps within one operation, so that its result is rounded once."""
_SCALES = range(-6111, 6177)
_ZERO = Decimal(0)


def _unless_whole(rounded: Decimal, exactly: Callable[..., Decimal], *operands: Decimal) -> Decimal:
    """For a result that has more than 34 digits before the point."""
    if all(map(is_whole, operands)) and is_whole(result := exactly(*operands)):
        return result
    return rounded


@entry("+", binary=operator.add)
def add(left: Decimal, right: Decimal) -> Decimal:
    """The sum."""
    total = DECIMALS.add(left, right)
    return total if total.adjusted() < DIGITS else _unless_whole(total, UNROUNDED.add, left, right)


@entry("-", "calculation:subtract", binary=operator.sub)
def subtract(left: Decimal, right: Decimal) -> Decimal:
    """The difference."""
    return add(left, right.copy_negate())


@entry("*", binary=operator.mul)
def multiply(left: Decimal, right: Decimal) -> Decimal:
    """The product."""
    product = DECIMALS.multiply(left, right)
    return product if product.adjusted() < DIGITS else _unless_whole(product, UNROUNDED.multiply, left, right)


@entry("/", "calculation:divide", binary=operator.truediv)
def divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    """The quotient."""
    if not divisor:
        raise ZeroDivisionError
    quotient = DECIMALS.divide(dividend, divisor)
    if quotient.adjusted() < DIGITS:
        return quotient
    return _unless_whole(quotient, UNROUNDED.divide, dividend, divisor)


@entry("**", "calculation:power", binary=math.pow)
def power(base: Decimal, exponent: Decimal) -> Decimal:
    """The power."""
    if not exponent:
        return Decimal(1)
    if not base and exponent < 0:
        raise ZeroDivisionError
    if not is_whole(exponent):  # the work would grow with digits that cannot show
        return DECIMALS.power(GUARDED.plus(base), GUARDED.plus(exponent))
    result = DECIMALS.power(base, exponent)
    return result if result.adjusted() < DIGITS else _unless_whole(result, UNROUNDED.power, base, exponent)


@entry("(-)", "calculation:negate", binary=operator.neg)
def negate(n: Decimal) -> Decimal:
    """The negative."""
    return n.copy_negate()


@entry("abs", "calculation:abs", binary=abs)
def absolute(n: Decimal) -> Decimal:
    """The absolute value."""
    return n.copy_abs()


@entry("calculation:sign", binary=lambda n: (n > 0) - (n < 0))
def sign(n: Decimal) -> int:
    """The sign."""
    return (n > 0) - (n < 0)


@entry("calculation:square", binary=lambda n: n * n)
def square(n: Decimal) -> Decimal:
    """The square."""
    return multiply(n, n)


@entry("calculation:cube", binary=lambda n: n * n * n)
def cube(n: Decimal) -> Decimal:
    """The cube."""
    return multiply(multiply(n, n), n)


@entry("calculation:reciprocal", binary=lambda n: 1 / n)
def reciprocal(n: Decimal) -> Decimal:
    """The reciprocal."""
    return divide(Decimal(1), n)


@entry("sqrt", "calculation:sqrt", binary=math.sqrt)
def square_root(number: Decimal) -> Decimal:
    """The square root."""
    return DECIMALS.sqrt(number)


@entry("calculation:floor_divide", binary=operator.floordiv)
def floor_divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    """The whole quotient."""
    if not divisor:
        raise ZeroDivisionError
    quotient, remainder = UNROUNDED.divmod(dividend, divisor)
    return UNROUNDED.subtract(quotient, 1) if remainder and (remainder < 0) != (divisor < 0) else quotient


@entry("modulo", "calculation:modulo", binary=operator.mod)
def modulo(dividend: Decimal, divisor: Decimal) -> Decimal:
    """The remainder, which has the sign of the divisor."""
    if not divisor:
        raise ZeroDivisionError
    remainder = UNROUNDED.remainder(dividend, divisor)
    return add(remainder, divisor) if remainder and (remainder < 0) != (divisor < 0) else remainder


def positive(number: Decimal) -> Decimal:
    if number <= 0:
        raise ValueError
    return GUARDED.plus(number)


@entry("log", "calculation:ln", binary=math.log)
def natural_logarithm(number: Decimal) -> Decimal:
    """The natural logarithm."""
    return DECIMALS.ln(positive(number))


@entry("calculation:log10", binary=math.log10)
def common_logarithm(number: Decimal) -> Decimal:
    """The logarithm to base 10."""
    return DECIMALS.log10(positive(number))


@entry("calculation:log", binary=math.log)
def logarithm(number: Decimal, base: Decimal) -> Decimal:
    """The logarithm."""
    return divide(GUARDED.ln(positive(number)), GUARDED.ln(positive(base)))


@entry("exp", "calculation:exp", binary=math.exp)
def exponential(number: Decimal) -> Decimal:
    """The number e to this power."""
    return DECIMALS.exp(GUARDED.plus(number))


def _whole(number: Decimal) -> int:
    if not is_whole(number):
        raise Undefined("needs a whole number")
    return int(number)


@entry("odd")
def is_odd(number: Decimal) -> bool:
    """Whether a whole number is odd."""
    return _whole(number) % 2 == 1


@entry("even")
def is_even(number: Decimal) -> bool:
    """Whether a whole number is even."""
    return _whole(number) % 2 == 0


def rounded(number: Decimal, scale: Decimal, rounding: str) -> Decimal:
    if (places := int(scale)) not in _SCALES:
        raise Undefined(f"needs a scale from {_SCALES[0]} to {_SCALES[-1]}")
    if places >= -int(number.as_tuple().exponent):
        return number
    wide = Context(prec=UNROUNDED.prec, rounding=rounding)
    return UNROUNDED.plus(number.quantize(Decimal(f"1e{-places}"), context=wide))


@entry("decimal")
def round_half_even(n: Decimal, scale: Decimal) -> Decimal:
    """Rounds to that many places, with a tie going to the even digit."""
    return rounded(n, scale, ROUND_HALF_EVEN)


@entry("floor")
def round_floor(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds towards negative infinity."""
    return rounded(n, scale, ROUND_FLOOR)


@entry("ceiling")
def round_ceiling(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds towards positive infinity."""
    return rounded(n, scale, ROUND_CEILING)


@entry("round up")
def round_up(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds away from zero."""
    return rounded(n, scale, ROUND_UP)


@entry("round down")
def round_down(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds towards zero."""
    return rounded(n, scale, ROUND_DOWN)


@entry("round half up")
def round_half_up(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds to the nearest, with a tie going away from zero."""
    return rounded(n, scale, ROUND_HALF_UP)


@entry("round half down")
def round_half_down(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds to the nearest, with a tie going towards zero."""
    return rounded(n, scale, ROUND_HALF_DOWN)


@entry("calculation:floor", binary=math.floor)
def whole_below(n: Decimal) -> int:
    """The floor."""
    return int(round_floor(n))


@entry("calculation:ceil", binary=math.ceil)
def whole_above(n: Decimal) -> int:
    """The ceiling."""
    return int(round_ceiling(n))


@entry("calculation:round", binary=round)
def nearest_whole(n: Decimal) -> int:
    """The nearest whole number."""
    return int(round_half_even(n, _ZERO))
