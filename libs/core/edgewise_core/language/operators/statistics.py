"""Totals, means and spreads of a list of numbers."""

import math
import operator
import statistics
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import partial, reduce

from edgewise_core.language.operators.arithmetic import (
    GUARDED,
    add,
    divide,
    model_add,
    model_divide,
    model_multiply,
    multiply,
    positive,
    subtract,
)
from edgewise_core.language.operators.modelling import Logic, Term
from edgewise_core.language.operators.table import entry
from edgewise_core.values.numbers import DECIMALS, UNROUNDED
from edgewise_core.values.times import Undefined


def _binary_total(numbers: list[float]) -> float:
    # Not sum(): it rounds differently from Python 3.12 on, and a result must not depend on the interpreter.
    return reduce(operator.add, numbers, 0.0)


def _at_least(count: int, numbers: list[Decimal]) -> list[Decimal]:
    if len(numbers) < count:
        raise Undefined("needs a number" if count == 1 else "needs two numbers")
    return numbers


def _model_total(logic: Logic, numbers: list[Term]) -> Term:
    return reduce(partial(model_add, logic), numbers) if numbers else logic.real(Fraction(0))


@entry("sum", "calculation:add", "calculation:sum", gathers=True, binary=_binary_total, model=_model_total)
def total(list_: list[Decimal]) -> Decimal:
    """The sum. That of no numbers is 0."""
    return reduce(add, list_) if list_ else Decimal(0)


@entry(
    "product",
    "calculation:multiply",
    gathers=True,
    binary=lambda numbers: math.prod(_at_least(1, numbers)),
    model=lambda logic, numbers: reduce(partial(model_multiply, logic), numbers) if numbers else None,
)
def product(list_: list[Decimal]) -> Decimal:
    """The product."""
    return reduce(multiply, _at_least(1, list_))


@entry(
    "mean",
    "calculation:average",
    gathers=True,
    binary=lambda numbers: _binary_total(numbers) / len(numbers),
    model=lambda logic, numbers: model_divide(
        logic, _model_total(logic, numbers), logic.real(Fraction(len(numbers)))
    ),
)
def mean(list_: list[Decimal]) -> Decimal:
    """The average."""
    return divide(total(_at_least(1, list_)), Decimal(len(list_)))


@entry("median", gathers=True, binary=statistics.median)
def median(list_: list[Decimal]) -> Decimal:
    """The middle number, or the average of the two in the middle."""
    ordered, middle = sorted(_at_least(1, list_)), len(list_) // 2
    return ordered[middle] if len(ordered) % 2 else mean(ordered[middle - 1 : middle + 1])


@entry("mode", gathers=True)
def mode(list_: list[Decimal]) -> list[Decimal]:
    """The numbers that occur most often, in rising order."""
    counts = Counter(str(number.normalize(UNROUNDED) or 0) for number in list_)
    most = max(counts.values(), default=0)
    return sorted(Decimal(number) for number, count in counts.items() if count == most)


def _model_smallest(logic: Logic, numbers: list[Term]) -> Term:
    return reduce(lambda least, each: logic.choose(each < least, each, least), numbers)


def _model_largest(logic: Logic, numbers: list[Term]) -> Term:
    return reduce(lambda most, each: logic.choose(each > most, each, most), numbers)


@entry("calculation:min", binary=min, model=_model_smallest)
def smallest(numbers: list[Decimal]) -> Decimal:
    """The minimum."""
    return min(numbers)


@entry("calculation:max", binary=max, model=_model_largest)
def largest(numbers: list[Decimal]) -> Decimal:
    """The maximum."""
    return max(numbers)


@entry(
    "calculation:range",
    binary=lambda numbers: max(numbers) - min(numbers),
    model=lambda logic, numbers: model_add(
        logic, _model_largest(logic, numbers), -_model_smallest(logic, numbers)
    ),
)
def spread(numbers: list[Decimal]) -> Decimal:
    """The range."""
    return subtract(max(numbers), min(numbers))


def _sample_variance(numbers: list[Decimal]) -> Decimal:
    count = len(_at_least(2, numbers))
    with localcontext(UNROUNDED):
        scaled = count * sum(number * number for number in numbers) - sum(numbers, Decimal(0)) ** 2
    return GUARDED.divide(scaled, count * (count - 1))


@entry("calculation:variance", binary=statistics.variance)
def variance(numbers: list[Decimal]) -> Decimal:
    """The variance of a sample."""
    return DECIMALS.plus(_sample_variance(numbers))


@entry("stddev", "calculation:std_dev", gathers=True, binary=statistics.stdev)
def standard_deviation(list_: list[Decimal]) -> Decimal:
    """The standard deviation of a sample."""
    return DECIMALS.sqrt(_sample_variance(list_))


@entry("calculation:hypot", binary=lambda numbers: math.hypot(*numbers))
def hypotenuse(numbers: list[Decimal]) -> Decimal:
    """The hypotenuse."""
    with localcontext(GUARDED):
        return DECIMALS.sqrt(sum(number * number for number in numbers))


@entry(
    "calculation:geometric_mean",
    binary=lambda numbers: math.exp(math.fsum(map(math.log, numbers)) / len(numbers)),
)
def geometric_mean(numbers: list[Decimal]) -> Decimal:
    """The geometric mean."""
    with localcontext(GUARDED, Emax=10**12, Emin=-(10**12)):
        return DECIMALS.exp(math.prod(map(positive, numbers), start=Decimal(1)).ln() / len(numbers))


def _binary_harmonic_mean(numbers: list[float]) -> float:
    if min(numbers) <= 0:
        raise ValueError
    return statistics.harmonic_mean(numbers)


@entry("calculation:harmonic_mean", binary=_binary_harmonic_mean)
def harmonic_mean(numbers: list[Decimal]) -> Decimal:
    """The harmonic mean."""
    with localcontext(GUARDED):
        return DECIMALS.divide(len(numbers), sum(1 / positive(number) for number in numbers))
