"""Calculations as terms."""

import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce

import z3

from edgewise_core.language.operators import calculations
from edgewise_core.language.operators.calculations import arity_problem, calculate, operand_count
from edgewise_core.values import is_number
from edgewise_reasoner.proofs.terms import TRUE, J, Mode, Term, Terms, every, is_a, no, some, unknown

_HALF_A_PLACE = z3.RealVal(str(Fraction(1, 2**53)))
_SMALLEST = z3.RealVal(str(Fraction(1, 2**1074)))
_LARGEST = z3.RealVal(str(Fraction(sys.float_info.max)))
_LARGEST_EXACT = 2**53
_MOST_LANDMARKS = 50
_HIGHEST_POWER = 8


def _floor(x: Term) -> Term:
    return z3.ToReal(z3.ToInt(x))


def _round_half_to_even(x: Term) -> Term:
    up = z3.ToInt(x + z3.Q(1, 2))
    return z3.ToReal(z3.If(z3.And(z3.ToReal(up) - x == z3.Q(1, 2), up % 2 == 1), up - 1, up))


def _least(xs: Sequence[Term]) -> Term:
    return reduce(lambda a, b: z3.If(b < a, b, a), xs)


def _greatest(xs: Sequence[Term]) -> Term:
    return reduce(lambda a, b: z3.If(b > a, b, a), xs)


class Sums:
    """The steps of one calculation, and the ways in which they fail."""

    def __init__(self, terms: Terms) -> None:
        self.failures: list[Term] = []
        self._terms = terms

    def rounded(self, exact: Term) -> Term:
        """The float that stands for an exact result."""
        if self._terms.mode is not Mode.ROUNDED:
            return exact
        near = unknown("nearest float", [exact], z3.RealSort())
        self.failures.append(z3.Abs(exact) > _LARGEST)

        def facts() -> Iterator[Term]:
            yield z3.Abs(near - exact) <= z3.Abs(exact) * _HALF_A_PLACE + _SMALLEST
            yield z3.Implies(z3.And(z3.IsInt(exact), z3.Abs(exact) <= _LARGEST_EXACT), near == exact)
            floats = [number for number in self._terms.numbers if abs(number) <= _LARGEST_EXACT]
            for landmark in map(self._terms.real, floats[:_MOST_LANDMARKS]):  # rounding passes no float
                yield z3.Implies(exact <= landmark, near <= landmark)
                yield z3.Implies(exact >= landmark, near >= landmark)

        self._terms.at_the_end.append(facts)
        return near

    def as_float(self, number: Term) -> Term:
        amount = z3.simplify(J.amount(number))
        if self._terms.mode is not Mode.ROUNDED or z3.is_true(z3.simplify(J.is_float(number))):
            return amount
        return z3.If(
            z3.Or(J.is_float(number), z3.Abs(amount) <= _LARGEST_EXACT), amount, self.rounded(amount)
        )

    def total(self, xs: Sequence[Term]) -> Term:
        return reduce(lambda a, b: self.rounded(a + b), xs)

    def product(self, xs: Sequence[Term]) -> Term:
        return reduce(lambda a, b: self.rounded(a * b), xs)

    def quotient(self, a: Term, b: Term) -> Term:
        self.failures.append(b == 0)
        return self.rounded(a / b)

    def root(self, x: Term) -> Term:
        self.failures.append(x < 0)
        root = unknown("square root", [x], z3.RealSort())
        self._terms.facts.append(z3.Implies(x >= 0, z3.And(root >= 0, root * root == x)))
        return self.rounded(root)


_MODELS: dict[str, Callable[[Sums, Sequence[Term]], Term]] = {
    "negate": lambda _, xs: -xs[0],
    "abs": lambda _, xs: z3.Abs(xs[0]),
    "square": lambda sums, xs: sums.product([xs[0]] * 2),
    "cube": lambda sums, xs: sums.product([xs[0]] * 3),
    "sqrt": lambda sums, xs: sums.root(xs[0]),
    "reciprocal": lambda sums, xs: sums.quotient(z3.RealVal(1), xs[0]),
    "floor": lambda _, xs: _floor(xs[0]),
    "ceil": lambda _, xs: -_floor(-xs[0]),
    "round": lambda _, xs: _round_half_to_even(xs[0]),
    "sign": lambda _, xs: z3.ToReal(z3.If(xs[0] > 0, 1, z3.If(xs[0] < 0, -1, 0))),
    "subtract": lambda sums, xs: sums.rounded(xs[0] - xs[1]),
    "divide": lambda sums, xs: sums.quotient(*xs),
    "add": Sums.total,
    "sum": Sums.total,
    "multiply": Sums.product,
    "min": lambda _, xs: _least(xs),
    "max": lambda _, xs: _greatest(xs),
    "average": lambda sums, xs: sums.rounded(sums.total(xs) / len(xs)),
    "range": lambda sums, xs: sums.rounded(_greatest(xs) - _least(xs)),
}
# Python does not round these as it would their exact results.
_EXACT_MODELS: dict[str, Callable[[Sums, Sequence[Term]], Term]] = {
    "floor_divide": lambda sums, xs: _floor(sums.quotient(*xs)),
    "modulo": lambda sums, xs: xs[0] - xs[1] * _floor(sums.quotient(*xs)),
}


def calculation(terms: Terms, operator: str, operands: Sequence[Term]) -> tuple[Term, Term]:
    """The result, and whether the node fails instead."""
    sums, is_exact = Sums(terms), terms.mode is not Mode.ROUNDED
    model = _MODELS.get(operator) or (_EXACT_MODELS.get(operator) if is_exact else None)
    wrong = no(every(is_a(operand, "number") for operand in operands))
    chosen = calculations.calculation(operator)
    if arity_problem(operand_count(chosen), len(operands)):
        return J.broken, TRUE
    exponent = terms.value_of(operands[-1])
    if operator == "power" and is_exact and is_number(exponent) and exponent in range(1, _HIGHEST_POWER + 1):
        model, operands = Sums.product, [operands[0]] * int(exponent)
    if model is None or all(map(terms.is_literal, operands)):
        result = terms.call(
            f"calculate {operator}", operands, lambda *numbers: calculate(operator, list(numbers))
        )
        terms.facts.append(is_a(result, "number", "broken"))
        return result, some([wrong, is_a(result, "broken")])
    amount = model(sums, list(map(sums.as_float, operands)))
    return J.number(amount, chosen.function.__annotations__["return"] is not int), some(
        [wrong, *sums.failures]
    )
