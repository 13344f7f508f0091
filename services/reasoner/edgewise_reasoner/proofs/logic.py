"""The `Logic` that the models of the core's operators are written with, in the solver's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import z3

from edgewise_core.language.kinds import Value
from edgewise_core.language.operators.modelling import INSTANT
from edgewise_core.language.operators.table import Entry, Parameter
from edgewise_core.values import MissingValue
from edgewise_core.values.paths import MISSING, Part
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.rounding import BINARY_OVERFLOW, LARGEST_EXACT_DOUBLE
from edgewise_reasoner.proofs.terms import Mode
from edgewise_reasoner.proofs.theory import Theory, suggest_matches
from edgewise_reasoner.proofs.times import ORDINARY
from edgewise_reasoner.proofs.values import FALSE, TRUE, Term, amount, choose, every, is_a, no, some

_NEAR_OVERFLOW = 10**300
_TEXT_TESTS = {
    "start": z3.PrefixOf,
    "end": z3.SuffixOf,
    "anywhere": lambda part, whole: z3.Contains(whole, part),
}


def unless_missing(compute: Callable[..., Value]) -> Callable[..., Value]:
    def guarded(*values: Value) -> Value:
        if any(value is MISSING for value in values):  # a real run fails before it gets this far
            raise MissingValue("An argument")
        return compute(*values)

    return guarded


@dataclass
class TermLogic:
    """For one use of one model."""

    theory: Theory
    apply_in_formula: Callable[[str, Sequence[Term]], Term]
    is_binary: bool
    use: Term
    """Stands for the entry and its arguments."""
    is_calculation: bool
    failures: list[Term] = field(default_factory=list)
    conditions: list[Term] = field(default_factory=list)
    _numbers: list[Term] = field(default_factory=list)

    no, constant = staticmethod(no), staticmethod(v.constant)
    real, is_a = staticmethod(v.real), staticmethod(is_a)

    def __post_init__(self) -> None:
        self._terms, self._arithmetic, times = self.theory.terms, self.theory.arithmetic, self.theory.times
        self.literal, self.equal, self.guess = self._terms.literal, self._terms.equal, self._terms.guess
        self.parsed, self.calendar, self.ordinal = times.parsed, times.calendar, times.ordinal
        self.floor, self.prefer = self._arithmetic.floor, self._terms.preferences.append
        self.fails_if, self.only_if = self.failures.append, self.conditions.append

    def argument(self, parameter: Parameter, value: Term) -> Term:
        if not parameter.takes_decimals:
            return value
        if (items := self._terms.items_of(value)) is not None:
            return [self.argument(parameter, item) for item in items]
        if not self.is_binary:
            return amount(value)
        self._numbers.append(value)
        # Python cannot make a double of a huge int, and makes infinity of a huge Decimal.
        is_huge, is_decimal = (
            self._arithmetic.exceeds(amount(value), BINARY_OVERFLOW),
            v.field(value, "number", 2),
        )
        self.only_if(no(every([is_huge, is_decimal])))
        self.fails_if(is_huge)
        return self._arithmetic.double_of(amount(value))

    @property
    def _ints(self) -> list[Term]:
        """In doubles, whether each number is an int, which Python calculates with exactly."""
        return [FALSE if self.is_calculation else v.field(each, "number", 1) for each in self._numbers]

    def _keep_ints_small(self, number: Term) -> None:
        """Where two ints meet, they and what comes of them must be the same as doubles."""
        ints = [each for each in self._ints if not each.eq(FALSE)]
        if ints and (ints[1:] or len(self._numbers) == 1):
            meet = z3.AtLeast(*ints, 2) if ints[1:] else ints[0]
            self.only_if(no(every([meet, self._arithmetic.exceeds(number, LARGEST_EXACT_DOUBLE)])))

    def number(self, found: Term, entry: Entry) -> Term:
        if entry.function.__annotations__["return"] is int:
            return v.make("number", found, TRUE, FALSE)
        if not self.is_binary:
            theory = self.theory
            return theory.as_fraction(found) if self.is_calculation else v.make("number", found, FALSE, TRUE)
        for number in self._numbers:
            self._keep_ints_small(amount(number))
        is_int = every([*self._ints, z3.BoolVal(not self.is_calculation and _keeps_ints(entry))])
        return v.make("number", self._arithmetic.spelling_of(found), is_int, FALSE)

    def every(self, *truths: Term) -> Term:
        return every(truths)

    def some(self, *truths: Term) -> Term:
        return some(truths)

    def is_never(self, truth: Term) -> bool:
        return bool(truth.eq(FALSE))

    def choose(self, truth: Term, then: Term, otherwise: Term) -> Term:
        return choose(
            v.settled(truth), *(each if z3.is_expr(each) else z3.IntVal(each) for each in (then, otherwise))
        )

    def may_fail_if_beyond(self, number: Term, limit: int) -> None:
        is_over = self._terms.doubt(
            v.unknown("is over", [self.use], z3.BoolSort()), "a result that is too large"
        )
        self.fails_if(every([self._arithmetic.exceeds(number, limit), is_over]))

    def measure(self, value: Term, kind: str) -> Term:
        if kind in ("string", "list"):
            return self._terms.characters(value) if kind == "string" else self._terms.size(value)
        return v.measure(value, kind)

    def clock(self, instant: Term) -> tuple[Term, Term, Term]:
        return v.field(instant, INSTANT), v.field(instant, INSTANT, 1), v.field(instant, INSTANT, 2)

    def make(self, kind: str, *measures: Term) -> Term:
        self.may_fail_if_beyond(measures[0], ORDINARY[kind])
        return v.make(kind, *(each if each.is_int() else z3.ToInt(each) for each in measures))

    def items(self, value: Term) -> Sequence[Term] | None:
        return self._terms.items_of(value)

    def part(self, value: Term, key: Part) -> Term:
        return self._terms.part(value, key)

    def text(self, value: Term) -> str | None:
        return text if isinstance(text := self._terms.value_of(value), str) else None

    def length(self, string: Term) -> Term:
        return z3.Length(self._terms.characters(string))

    def has_text(self, whole: Term, part: Term, where: str) -> Term:
        if every([is_a(whole, "string"), is_a(part, "string")]).eq(FALSE):
            return FALSE
        return _TEXT_TESTS[where](self._terms.characters(part), self._terms.characters(whole))

    def apply(self, operator: str, *values: Term) -> Term:
        numbers = [v.narrowed(value, frozenset({"number"})) for value in values]
        found = self.apply_in_formula(operator, numbers)
        self.fails_if(v.is_absent(found))
        return v.present(found)

    def call(self, name: str, function: Callable[..., Value], *values: Term, gives: Sequence[str]) -> Term:
        return self._terms.call(name, values, unless_missing(function), gives)

    def look_up(
        self, name: str, function: Callable[[Value], Value], text: Term, gives: Sequence[str]
    ) -> Term:
        found = self._terms.look_up(name, text, function, gives)
        if self._terms.mode is Mode.SEARCH:
            self.guess(some([no(is_a(text, "string")), self._terms.is_known_text(text), found == text]))
        return found

    def suggest_matches(self, pattern: str) -> None:
        suggest_matches(self._terms, pattern)

    def quotient(self, whole: Term, divisor: int) -> Term:
        return whole / divisor

    def root(self, number: Term) -> Term:
        root = v.unknown("square root", [number], z3.RealSort())
        self._terms.facts.append(root >= 0)
        self._terms.guess(is_root := z3.Implies(number >= 0, root * root == number))
        self._terms.doubt(root, "a square root", is_root)
        return root

    def rounded(self, exact: Term, *operands: Term) -> Term:
        unknowns = [each for each in exact.children() if v.constant(each) is None]
        if (z3.is_mul(exact) and unknowns[1:]) or (z3.is_div(exact) and v.constant(exact.arg(1)) is None):
            self._terms.doubt(exact, f"a {'product' if z3.is_mul(exact) else 'quotient'} of two variables")
        self.fails_if(self._arithmetic.overflows(exact, is_binary=self.is_binary))
        if not self.is_binary:
            return self._arithmetic.in_decimals(exact, operands)
        self._keep_ints_small(exact)
        return self._arithmetic.in_doubles(exact)

    def nearly(self, exact: Term) -> Term:
        self.may_fail_if_beyond(self._terms.doubt(exact, "a power"), _NEAR_OVERFLOW)
        return self._arithmetic.nearly(exact, self.use, is_binary=self.is_binary)

    def written(self, number: Term, like: Sequence[Term] = (), *, as_double: bool = False) -> Term:
        arithmetic, found = self._arithmetic, amount(number)
        if as_double:
            return v.make("number", arithmetic.spelling_of(arithmetic.double_of(found)), FALSE, FALSE)
        stays_int = every(v.field(each, "number", 1) for each in like) if like else FALSE
        return choose(stays_int, v.make("number", found, TRUE, FALSE), self.theory.as_fraction(found))


def _keeps_ints(entry: Entry) -> bool:
    ones = [[1] if each.type.item else 1 for each in entry.parameters]
    return entry.binary is not None and type(entry.binary(*ones)) is int
