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
from fractions import Fraction

from edgewise_core.language.operators.modelling import Logic, Model, Term, magnitude
from edgewise_core.language.operators.table import entry
from edgewise_core.values.numbers import DECIMALS, DIGITS, MOST_DIGITS, UNROUNDED, is_whole
from edgewise_core.values.times import Undefined

GUARDED = Context(prec=DIGITS + 16)
"""For the steps within one operation, so that its result is rounded once."""
_SCALES = range(-6111, 6177)
_ZERO = Decimal(0)
_HALF = Fraction(1, 2)
_HIGHEST_MODELLED_POWER = 8
_NEAR_THE_LIMIT = 10 ** (MOST_DIGITS - 1)


def _unless_whole(rounded: Decimal, exactly: Callable[..., Decimal], *operands: Decimal) -> Decimal:
    """For a result that has more than 34 digits before the point."""
    if all(map(is_whole, operands)) and is_whole(result := exactly(*operands)):
        return result
    return rounded


def model_add(logic: Logic, left: Term, right: Term) -> Term:
    return logic.rounded(left + right, left, right)


@entry("+", binary=operator.add, model=model_add)
def add(left: Decimal, right: Decimal) -> Decimal:
    """The sum."""
    total = DECIMALS.add(left, right)
    return total if total.adjusted() < DIGITS else _unless_whole(total, UNROUNDED.add, left, right)


@entry(
    "-",
    "calculation:subtract",
    binary=operator.sub,
    model=lambda logic, left, right: model_add(logic, left, -right),
)
def subtract(left: Decimal, right: Decimal) -> Decimal:
    """The difference."""
    return add(left, right.copy_negate())


def model_multiply(logic: Logic, left: Term, right: Term) -> Term:
    return logic.rounded(left * right, left, right)


@entry("*", binary=operator.mul, model=model_multiply)
def multiply(left: Decimal, right: Decimal) -> Decimal:
    """The product."""
    product = DECIMALS.multiply(left, right)
    return product if product.adjusted() < DIGITS else _unless_whole(product, UNROUNDED.multiply, left, right)


def model_divide(logic: Logic, dividend: Term, divisor: Term) -> Term:
    logic.fails_if(divisor == 0)
    return logic.rounded(dividend / divisor, dividend, divisor)


@entry("/", "calculation:divide", binary=operator.truediv, model=model_divide)
def divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    """The quotient."""
    if not divisor:
        raise ZeroDivisionError
    quotient = DECIMALS.divide(dividend, divisor)
    if quotient.adjusted() < DIGITS:
        return quotient
    return _unless_whole(quotient, UNROUNDED.divide, dividend, divisor)


def _model_power(logic: Logic, base: Term, exponent: Term) -> Term | None:
    if (count := logic.constant(exponent)) is None or abs(count) not in range(_HIGHEST_MODELLED_POWER + 1):
        return None
    product = math.prod([base] * abs(int(count)), start=logic.real(Fraction(1)))
    if count < 0:
        logic.fails_if(base == 0)
    return logic.nearly(1 / product if count < 0 else product)


@entry("**", "calculation:power", binary=math.pow, model=_model_power)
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


@entry("(-)", "calculation:negate", binary=operator.neg, model=lambda _, n: -n)
def negate(n: Decimal) -> Decimal:
    """The negative."""
    return n.copy_negate()


@entry("abs", "calculation:abs", binary=abs, model=magnitude)
def absolute(n: Decimal) -> Decimal:
    """The absolute value."""
    return n.copy_abs()


@entry(
    "calculation:sign",
    binary=lambda n: (n > 0) - (n < 0),
    model=lambda logic, n: logic.choose(n > 0, 1, logic.choose(n < 0, -1, 0)),
)
def sign(n: Decimal) -> int:
    """The sign."""
    return (n > 0) - (n < 0)


@entry("calculation:square", binary=lambda n: n * n, model=lambda logic, n: model_multiply(logic, n, n))
def square(n: Decimal) -> Decimal:
    """The square."""
    return multiply(n, n)


@entry(
    "calculation:cube",
    binary=lambda n: n * n * n,
    model=lambda logic, n: model_multiply(logic, model_multiply(logic, n, n), n),
)
def cube(n: Decimal) -> Decimal:
    """The cube."""
    return multiply(multiply(n, n), n)


@entry(
    "calculation:reciprocal",
    binary=lambda n: 1 / n,
    model=lambda logic, n: model_divide(logic, logic.real(Fraction(1)), n),
)
def reciprocal(n: Decimal) -> Decimal:
    """The reciprocal."""
    return divide(Decimal(1), n)


def _model_square_root(logic: Logic, number: Term) -> Term:
    logic.fails_if(number < 0)
    return logic.rounded(logic.root(number))


@entry("sqrt", "calculation:sqrt", binary=math.sqrt, model=_model_square_root)
def square_root(number: Decimal) -> Decimal:
    """The square root."""
    return DECIMALS.sqrt(number)


def _model_floor_divide(logic: Logic, dividend: Term, divisor: Term) -> Term:
    logic.fails_if(divisor == 0)
    logic.may_fail_if_beyond(dividend / divisor, _NEAR_THE_LIMIT)
    if logic.is_binary:  # beyond this, Python's steps may round
        logic.only_if(magnitude(logic, dividend / divisor) < 2**40)
        return logic.rounded(logic.floor(dividend / divisor))
    return logic.floor(dividend / divisor)


@entry("calculation:floor_divide", binary=operator.floordiv, model=_model_floor_divide)
def floor_divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    """The whole quotient."""
    if not divisor:
        raise ZeroDivisionError
    quotient, remainder = UNROUNDED.divmod(dividend, divisor)
    return UNROUNDED.subtract(quotient, 1) if remainder and (remainder < 0) != (divisor < 0) else quotient


def _model_modulo(logic: Logic, dividend: Term, divisor: Term) -> Term:
    logic.fails_if(divisor == 0)
    exact = dividend - divisor * logic.floor(dividend / divisor)
    is_moved = logic.every(exact != 0, (dividend < 0) != (divisor < 0))
    logic.only_if(magnitude(logic, divisor) < _NEAR_THE_LIMIT)
    return logic.choose(is_moved, logic.rounded(exact, exact - divisor, divisor), exact)


@entry("modulo", "calculation:modulo", binary=operator.mod, model=_model_modulo)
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


def _model_is_even(logic: Logic, number: Term) -> Term:
    logic.fails_if(logic.floor(number) != number)
    return 2 * logic.floor(number / 2) == number


@entry("odd", model=lambda logic, number: logic.no(_model_is_even(logic, number)))
def is_odd(number: Decimal) -> bool:
    """Whether a whole number is odd."""
    return _whole(number) % 2 == 1


@entry("even", model=_model_is_even)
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


def _model_below(logic: Logic, n: Term) -> Term:
    return logic.floor(n)


def _model_above(logic: Logic, n: Term) -> Term:
    return -logic.floor(-n)


def model_nearest(logic: Logic, n: Term) -> Term:
    up = logic.floor(n + _HALF)
    return logic.choose(logic.every(up - n == _HALF, 2 * logic.floor(up / 2) != up), up - 1, up)


def _by_magnitude(to_whole: Callable[[Logic, Term], Term]) -> Callable[[Logic, Term], Term]:
    return lambda logic, n: logic.choose(n < 0, -to_whole(logic, -n), to_whole(logic, n))


model_truncated = _by_magnitude(_model_below)


def _at_scale(to_whole: Callable[[Logic, Term], Term]) -> Model:
    def model(logic: Logic, n: Term, scale: Term | None = None) -> Term | None:
        places = Fraction(0) if scale is None else logic.constant(scale)
        if places is None or abs(places) > DIGITS:
            return None
        if places < 0:  # otherwise a number near the limit is whole, and stays as it is
            logic.may_fail_if_beyond(n, _NEAR_THE_LIMIT)
        unit = logic.real(Fraction(10) ** -int(places))
        return to_whole(logic, n / unit) * unit if places else to_whole(logic, n)

    return model


@entry("decimal", model=_at_scale(model_nearest))
def round_half_even(n: Decimal, scale: Decimal) -> Decimal:
    """Rounds to that many places, with a tie going to the even digit."""
    return rounded(n, scale, ROUND_HALF_EVEN)


@entry("floor", model=_at_scale(_model_below))
def round_floor(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds towards negative infinity."""
    return rounded(n, scale, ROUND_FLOOR)


@entry("ceiling", model=_at_scale(_model_above))
def round_ceiling(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds towards positive infinity."""
    return rounded(n, scale, ROUND_CEILING)


@entry("round up", model=_at_scale(_by_magnitude(_model_above)))
def round_up(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds away from zero."""
    return rounded(n, scale, ROUND_UP)


@entry("round down", model=_at_scale(model_truncated))
def round_down(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds towards zero."""
    return rounded(n, scale, ROUND_DOWN)


@entry("round half up", model=_at_scale(_by_magnitude(lambda logic, n: _model_below(logic, n + _HALF))))
def round_half_up(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds to the nearest, with a tie going away from zero."""
    return rounded(n, scale, ROUND_HALF_UP)


@entry("round half down", model=_at_scale(_by_magnitude(lambda logic, n: _model_above(logic, n - _HALF))))
def round_half_down(n: Decimal, scale: Decimal = _ZERO) -> Decimal:
    """Rounds to the nearest, with a tie going towards zero."""
    return rounded(n, scale, ROUND_HALF_DOWN)


@entry("calculation:floor", binary=math.floor, model=_at_scale(_model_below))
def whole_below(n: Decimal) -> int:
    """The floor."""
    return int(round_floor(n))


@entry("calculation:ceil", binary=math.ceil, model=_at_scale(_model_above))
def whole_above(n: Decimal) -> int:
    """The ceiling."""
    return int(round_ceiling(n))


@entry("calculation:round", binary=round, model=_at_scale(model_nearest))
def nearest_whole(n: Decimal) -> int:
    """The nearest whole number."""
    return int(round_half_even(n, _ZERO))
