import functools
import math
import operator
import statistics
from collections.abc import Callable
from contextlib import suppress

from edgewise_authoring.formats.python.runtime.values import Failure, Json, is_number, wrong_type


def calculation(formula: Callable[..., float], arity: int | None = None) -> Callable[..., float]:
    """In floats. The result must be finite and real. With no arity it takes two or more operands."""

    def calculate(*operands: Json) -> float:
        if not all(map(is_number, operands)):
            raise wrong_type("numbers", *operands)
        if len(operands) != arity if arity else not operands[1:]:
            raise Failure("wrong_operand_count", f"The calculation cannot take {len(operands)} operands.")
        with suppress(ArithmeticError, ValueError):
            if math.isfinite(result := formula(*map(float, operands))):
                return result
        raise Failure("calculation_failed", f"The calculation has no finite result for {operands}.")

    return calculate


def counted(value: Json) -> Json:
    """True counts as 1, and False as 0."""
    return int(value) if isinstance(value, bool) else value


def float_sum(*numbers: float) -> float:
    """From left to right. How sum() rounds depends on the version of Python."""
    return functools.reduce(operator.add, numbers, 0.0)


negate = calculation(operator.neg, 1)
abs_of = calculation(abs, 1)
square = calculation(lambda x: x * x, 1)
cube = calculation(lambda x: x * x * x, 1)
sqrt = calculation(math.sqrt, 1)
reciprocal = calculation(lambda x: 1 / x, 1)
floor = calculation(math.floor, 1)
ceil = calculation(math.ceil, 1)
round_of = calculation(round, 1)
sign = calculation(lambda x: (x > 0) - (x < 0), 1)
ln = calculation(math.log, 1)
log10 = calculation(math.log10, 1)
exp = calculation(math.exp, 1)
sin = calculation(math.sin, 1)
cos = calculation(math.cos, 1)
tan = calculation(math.tan, 1)
asin = calculation(math.asin, 1)
acos = calculation(math.acos, 1)
atan = calculation(math.atan, 1)
degrees = calculation(math.degrees, 1)
radians = calculation(math.radians, 1)
subtract = calculation(operator.sub, 2)
divide = calculation(operator.truediv, 2)
floor_divide = calculation(operator.floordiv, 2)
modulo = calculation(operator.mod, 2)
power = calculation(math.pow, 2)
log = calculation(math.log, 2)
atan2 = calculation(math.atan2, 2)
add = calculation(float_sum)
sum_of = calculation(float_sum)
multiply = calculation(lambda *xs: math.prod(xs))
min_of = calculation(min)
max_of = calculation(max)
average = calculation(lambda *xs: float_sum(*xs) / len(xs))
hypot = calculation(math.hypot)
range_of = calculation(lambda *xs: max(xs) - min(xs))
variance = calculation(lambda *xs: statistics.variance(xs))
std_dev = calculation(lambda *xs: statistics.stdev(xs))
geometric_mean = calculation(lambda *xs: math.exp(math.fsum(map(math.log, xs)) / len(xs)))
harmonic_mean = calculation(lambda *xs: statistics.harmonic_mean(xs) if min(xs) > 0 else math.nan)
