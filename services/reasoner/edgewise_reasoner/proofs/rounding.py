"""The arithmetic that runs. Each kind of rounding is an unknown function that is monotone, odd and close.

Where the contract and the literals show that a result has few digits, it is not rounded at all. Stating all
else that is true of rounding would swamp the solver, so a fact is added only when a model breaks it.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import z3

from edgewise_core.values.numbers import DECIMALS, DIGITS, MOST_DIGITS
from edgewise_reasoner.proofs.terms import Mode, Terms
from edgewise_reasoner.proofs.values import (
    FALSE,
    TRUE,
    Term,
    across,
    amount,
    branches,
    choose,
    constant,
    every,
    field,
    is_a,
    no,
    real,
    unknown,
)

LARGEST_EXACT_DOUBLE = 2**53
BINARY_OVERFLOW = 2**1024 - 2**970
_DECIMAL_OVERFLOW = 10**MOST_DIGITS - 5 * 10 ** (MOST_DIGITS - DIGITS - 1)
_SMALLEST = Fraction(10) ** DECIMALS.Emin
"""No number in JSON is nearer to 0."""
_DOUBLE_DIGITS = 15
_LARGEST_BOUND = 1e100
_SLACK = 1.001
"""Covers the rounding of a result, and of the floats that its bound is worked out in."""
_NORMAL_PLACES = 300
"""A number with no more places is 0, or far enough from it to have all its digits."""
_NEIGHBOURS = 6
_UNBOUNDED = Context(prec=DIGITS, rounding=ROUND_HALF_EVEN, Emin=DECIMALS.Emin)


class Extent(NamedTuple):
    """What is sure of a number: a bound on its magnitude, and on its places after the point."""

    bound: float = math.inf
    places: float = math.inf

    @classmethod
    def of(cls, number: Fraction) -> "Extent":
        places = next((count for count in range(100) if 10**count % number.denominator == 0), math.inf)
        return cls(
            max(float(abs(number)), 1 / _LARGEST_BOUND) if abs(number) < _LARGEST_BOUND else math.inf, places
        )

    def has_at_most(self, digits: int) -> bool:
        return self.places <= digits and self.bound * _SLACK < 10 ** (digits - self.places)


def _decimal(number: Fraction) -> Fraction:
    return Fraction(_UNBOUNDED.divide(Decimal(number.numerator), Decimal(number.denominator)))


def _double(number: Fraction) -> Fraction:
    return Fraction(float(number)) if abs(number) < BINARY_OVERFLOW else number


def _spelling(double: Fraction) -> Fraction:
    return Fraction(repr(float(double))) if abs(double) < BINARY_OVERFLOW else double


class _Rounding:
    """One such function."""

    def __init__(
        self, name: str, compute: Callable[[Fraction], Fraction], error: Fraction, least: Fraction
    ) -> None:
        self.name, self.compute = name, compute
        self.error, self.least = error, least
        """The greatest relative error, and the absolute one near 0."""
        self.uses: dict[int, tuple[Term, Term]] = {}
        self.points: list[tuple[Term, Term, Term]] = []
        """Besides its uses: where a condition holds, it takes this to that."""


class Arithmetic:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._is_exact = terms.mode is Mode.SEARCH
        half_place, least = Fraction(1, LARGEST_EXACT_DOUBLE), Fraction(math.ulp(0))
        self._decimal = _Rounding(
            "decimal", _decimal, Fraction(5, 10**DIGITS), _SMALLEST / 10 ** (DIGITS - 1)
        )
        self._double = _Rounding("double", _double, half_place, least)
        # A value holds a double's shortest spelling, which is what is compared and printed.
        self._spelling = _Rounding("spelling", _spelling, half_place, least)
        self._extents: dict[int, tuple[Term, Extent]] = {}
        self._wholes: dict[int, tuple[Term, Term]] = {}
        self._doubles: dict[int, tuple[Term, Term]] = {}

    def extent(self, number: Term) -> Extent:
        if number.get_id() not in self._extents:
            self.note(number, self._extent_by_parts(number))
        return self._extents[number.get_id()][1]

    def note(self, number: Term, extent: Extent) -> None:
        bound = max(extent.bound, 1 / _LARGEST_BOUND) if extent.bound < _LARGEST_BOUND else math.inf
        self._extents[number.get_id()] = number, Extent(bound, extent.places)

    def _extent_by_parts(self, number: Term) -> Extent:  # noqa: PLR0911 - one for each operation
        if (value := constant(number)) is not None:
            return Extent.of(value)
        operation, parts = number.decl().kind(), number.children()
        if operation == z3.Z3_OP_UNINTERPRETED or not any(map(z3.is_arith, parts)):
            return Extent(places=0 if number.is_int() else math.inf)
        bounds, places = zip(*(self.extent(part) for part in parts if z3.is_arith(part)), strict=True)
        if operation in (z3.Z3_OP_ADD, z3.Z3_OP_SUB):
            return Extent(sum(bounds), max(places))
        if operation in (z3.Z3_OP_ITE, z3.Z3_OP_UMINUS, z3.Z3_OP_TO_REAL):
            return Extent(max(bounds), max(places))
        if operation == z3.Z3_OP_MUL:
            return Extent(math.prod(bounds), sum(places))
        if operation == z3.Z3_OP_DIV and (divisor := constant(parts[1])):
            inverse = Extent.of(1 / divisor)
            return Extent(bounds[0] * inverse.bound, places[0] + inverse.places)
        if operation == z3.Z3_OP_TO_INT:
            return Extent(bounds[0] + 1, 0)
        return Extent(places=0 if number.is_int() else math.inf)

    def declared(self, number: Term, extent: Extent, wherever: Term) -> Term:
        """Another term for a number that a schema restricts. Where that is not checked, it is any such."""
        if self._is_exact or extent == Extent() or constant(number) is not None:
            return number
        alias = real(unknown(f"within {extent}", [number], z3.RealSort() if extent.places else z3.IntSort()))
        self._terms.facts.append(z3.Implies(wherever, alias == number))
        self.note(alias, extent)
        self._keep(alias)
        return alias

    def _keep(self, number: Term) -> None:
        """Notes that rounding leaves it alone if it has few enough digits."""
        if (places := self.extent(number).places) < DIGITS:
            is_short = z3.Abs(number) <= 10 ** (DIGITS - int(places))
            self._decimal.points.append((is_short, number, number))
        if places == 0:
            for rounding in (self._double, self._spelling):
                rounding.points.append((z3.Abs(number) <= LARGEST_EXACT_DOUBLE, number, number))

    def is_whole(self, number: Term) -> Term:
        if (value := constant(number)) is not None:
            return z3.BoolVal(value.denominator == 1)
        if self.extent(number).places == 0:
            return TRUE
        if self._is_exact:
            return z3.IsInt(number)
        is_whole = unknown("is whole", [number], z3.BoolSort())  # much is proved sooner among the reals
        self._wholes[number.get_id()] = number, is_whole
        return is_whole

    def floor(self, number: Term) -> Term:
        if self.extent(number).places == 0:
            return number
        whole = z3.ToReal(z3.ToInt(number))
        if z3.is_div(number) and z3.is_to_real(dividend := number.arg(0)):  # the solver is quicker with this
            divisor = constant(number.arg(1)) or Fraction(0)
            if divisor > 0 and divisor.denominator == 1:
                self.note(quotient := z3.ToReal(dividend.arg(0) / int(divisor)), self.extent(whole))
                whole = quotient
        self._keep(whole)
        return whole

    def _applied(self, rounding: _Rounding, exact: Term) -> Term:
        if (value := constant(exact)) is not None:
            return real(rounding.compute(value))
        near, (bound, places) = unknown(rounding.name, [exact], z3.RealSort()), self.extent(exact)
        if exact.get_id() not in rounding.uses:
            rounding.uses[exact.get_id()] = exact, near
            is_decimal = rounding is self._decimal
            self.note(near, Extent(bound * _SLACK, places if is_decimal or places == 0 else math.inf))
            self._close(
                near, exact, rounding.error, rounding.least if places > _NORMAL_PLACES else Fraction(0)
            )
            self._terms.doubt(near, "rounding")
            self._keep(exact)
            if rounding is not self._spelling:
                rounding.points.append((TRUE, near, near))
        return near

    def _close(self, near: Term, exact: Term, error: Fraction, least: Fraction) -> None:
        low, high, margin = exact * real(1 - error), exact * real(1 + error), real(least)
        self._terms.facts += [
            z3.Implies(exact >= 0, z3.And(near >= 0, near >= low - margin, near <= high + margin)),
            z3.Implies(exact <= 0, z3.And(near <= 0, near <= low + margin, near >= high - margin)),
        ]

    def _is_small_whole(self, number: Term) -> bool:
        bound, places = self.extent(number)
        return places == 0 and bound * _SLACK < LARGEST_EXACT_DOUBLE

    def exceeds(self, number: Term, limit: int) -> Term:
        """For a limit that no ordinary number comes near."""
        is_far = self._is_exact or self.extent(number).bound * _SLACK < limit
        return FALSE if is_far else z3.Or(number >= limit, number <= -limit)

    def overflows(self, exact: Term, *, is_binary: bool) -> Term:
        return self.exceeds(exact, BINARY_OVERFLOW if is_binary else _DECIMAL_OVERFLOW)

    def in_decimals(self, exact: Term, operands: Sequence[Term]) -> Term:
        if self._is_exact or self.extent(exact).has_at_most(DIGITS):
            return exact
        if operands and all(self.extent(each).places == 0 for each in (*operands, exact)):
            return exact
        is_kept = self.exceeds(exact, 10**DIGITS) if operands else FALSE
        if not is_kept.eq(FALSE):
            is_kept = every([is_kept, *map(self.is_whole, (*operands, exact))])
        return choose(is_kept, exact, self._applied(self._decimal, exact))

    def in_doubles(self, exact: Term) -> Term:
        return exact if self._is_exact or self._is_small_whole(exact) else self._applied(self._double, exact)

    def nearly(self, exact: Term, call: Term, *, is_binary: bool) -> Term:
        """`call` stands for the operation and its operands."""
        extent, rounding = self.extent(exact), self._double if is_binary else self._decimal
        if self._is_exact or (not is_binary and (extent.places == 0 or extent.has_at_most(DIGITS))):
            return exact
        near = self._terms.doubt(unknown("nearly", [call], z3.RealSort()), "rounding")
        self._close(near, exact, 4 * rounding.error, rounding.least)
        self.note(near, Extent(extent.bound * _SLACK))
        return near

    def double_of(self, number: Term) -> Term:
        """The double that an amount is taken for."""
        if number.get_id() in self._doubles:
            return self._doubles[number.get_id()][1]
        double = across(number, self.double_of) if branches(number) else self.in_doubles(number)
        if not self._is_exact and self.extent(number).has_at_most(_DOUBLE_DIGITS):
            self._spelling.points.append((TRUE, double, number))
        self._doubles[number.get_id()] = number, double
        return double

    def spelling_of(self, double: Term) -> Term:
        if self._is_exact or self._is_small_whole(double):
            return double
        spelt = self._applied(self._spelling, double)
        self._doubles[spelt.get_id()] = spelt, double
        self._double.points.append((TRUE, spelt, double))
        return spelt

    def flushed(self, number: Term) -> Term:
        """As JSON holds it."""
        if self._is_exact or self.extent(number).places < MOST_DIGITS - 1:
            return number
        kept = choose(z3.And(number < real(_SMALLEST), number > real(-_SMALLEST)), real(0), number)
        self.note(kept, self.extent(number))
        return kept

    def lemmas(self, value_of: Callable[[Term], Fraction], holds: Callable[[Term], bool]) -> list[Term]:
        """Truths that a model breaks. The general ones come before those about its very numbers."""
        if self._is_exact:
            return []
        found = [
            is_whole == z3.IsInt(number)
            for number, is_whole in self._wholes.values()
            if holds(is_whole) != (value_of(number).denominator == 1)
        ]
        found += (fact for fact in self._of_json() if not holds(fact))
        roundings = [each for each in (self._decimal, self._double, self._spelling) if each.uses]
        for rounding in roundings:
            points = [(TRUE, *use) for use in rounding.uses.values()]
            points += (point for point in (*rounding.points, *self._landmarks(rounding)) if holds(point[0]))
            found += _monotone(points, value_of)
        for rounding in roundings if not found else ():
            for exact, near in rounding.uses.values():
                if (truly := rounding.compute(value := value_of(exact))) != value_of(near):
                    found += _at(exact, near, value, truly, is_spelling=rounding is self._spelling)
        return found

    def _of_json(self) -> Iterator[Term]:
        for _, _, part in self._terms.reads:
            if not is_a(part, "number").eq(FALSE) and field(part, "number", 2).eq(FALSE):
                size = z3.Abs(amount(part))
                yield z3.Implies(is_a(part, "number"), z3.Or(size == 0, size >= real(_SMALLEST)))
                yield z3.Implies(is_a(part, "number"), size < 10**MOST_DIGITS)
                yield z3.Implies(
                    every([is_a(part, "number"), field(part, "number", 1)]), z3.IsInt(amount(part))
                )
                has_point = every([is_a(part, "number"), no(field(part, "number", 1))])
                yield z3.Implies(has_point, size <= BINARY_OVERFLOW)

    def _landmarks(self, rounding: _Rounding) -> Iterator[tuple[Term, Term, Term]]:
        for number in self._terms.numbers:
            if abs(number) < sys.float_info.max:
                near = _decimal(number) if rounding is self._decimal else _double(number)
                yield TRUE, real(near), real(rounding.compute(near))
                if rounding is not self._spelling and near != number:
                    yield TRUE, real(number), real(near)


def _monotone(
    points: Sequence[tuple[Term, Term, Term]], value_of: Callable[[Term], Fraction]
) -> Iterator[Term]:
    """It is odd too, so each point counts by its magnitude."""
    placed = []
    for condition, x, y in points:
        sign = -1 if value_of(x) < 0 else 1
        placed.append((sign * value_of(x), -sign * value_of(y), sign, condition, x, y))
    placed.sort(key=lambda point: point[:2])
    for index, step in product(range(len(placed)), range(1, _NEIGHBOURS + 1)):
        if index + step < len(placed) and placed[index][1] < placed[index + step][1]:
            (sign, condition, x, y), (other_sign, also, u, v) = placed[index][2:], placed[index + step][2:]
            u, v = (u, v) if sign == other_sign else (-u, -v)
            yield z3.Implies(
                every([condition, also]), z3.And(z3.Implies(x <= u, y <= v), z3.Implies(x >= u, y >= v))
            )


def _at(exact: Term, near: Term, value: Fraction, truly: Fraction, *, is_spelling: bool) -> Iterator[Term]:
    if abs(value) >= BINARY_OVERFLOW and truly == value:
        return
    for place in {_double(value)} if is_spelling else {value, truly}:
        yield z3.Implies(exact <= real(place), near <= real(truly))
        yield z3.Implies(exact >= real(place), near >= real(truly))
