"""An operator as a term: the model of each entry that suits its arguments, and otherwise the real code."""

import math
import random
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import z3
from rstr.xeger import Xeger

from edgewise_core.language.kinds import Value
from edgewise_core.language.operators.calculations import arity_problem, calculate, calculation, operand_count
from edgewise_core.language.operators.modelling import INSTANT, Logic
from edgewise_core.language.operators.table import OPERATORS, Entry, Parameter
from edgewise_core.language.scope import REVISION
from edgewise_core.language.types import Type
from edgewise_core.values import JsonObject, MissingValue
from edgewise_core.values.limits import Limits
from edgewise_core.values.paths import MISSING, Part
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.rounding import BINARY_OVERFLOW, LARGEST_EXACT_DOUBLE, Arithmetic
from edgewise_reasoner.proofs.terms import Mode, Terms
from edgewise_reasoner.proofs.times import ORDINARY, Times
from edgewise_reasoner.proofs.values import FALSE, TRUE, Term, amount, choose, every, is_a, no, some

_MOST_CASES = 16
_SAMPLES = 8
_NEAR_OVERFLOW = 10**300
_TEXT_TESTS = {
    "start": z3.PrefixOf,
    "end": z3.SuffixOf,
    "anywhere": lambda part, whole: z3.Contains(whole, part),
}


class OutOfTime(Exception):
    """Making the terms of a large workflow can take longer than solving them."""


class Theory:
    """All that is known of the terms of one model."""

    def __init__(self, mode: Mode, limits: Limits, deadline: float = math.inf) -> None:
        self.terms = Terms(mode)
        self.arithmetic = Arithmetic(self.terms)
        self.times = Times(self.terms)
        self.limits = limits
        self.cells: dict[object, tuple[Term, Term, list[Term], list[Term | None]]] = {}
        """The tests of tables that have been translated: the value tested, the result, and the load."""
        self._deadline = deadline

    def keep_to_the_deadline(self) -> None:
        if time.monotonic() >= self._deadline:
            raise OutOfTime

    def as_fraction(self, number: Term) -> Term:
        """The value that the core's `as_fraction` makes of an amount."""
        number = self.arithmetic.flushed(number)
        is_large = self.arithmetic.exceeds(number, LARGEST_EXACT_DOUBLE)
        is_int = every([is_large, v.unknown("is whole and no double", [number], z3.BoolSort())])
        return v.make("number", number, is_int, FALSE)


def suggest_matches(terms: Terms, pattern: str) -> None:
    generator = Xeger(random.Random(0))  # noqa: S311 - so that the same question gets the same answer
    # It reads Python's patterns, and not all of those.
    with suppress(re.error, KeyError, ValueError, IndexError):
        terms.suggest(sorted((generator.xeger(pattern) for _ in range(_SAMPLES)), key=len)[:2])


def _kinds(declared: Type) -> frozenset[str]:
    kinds = {kind if kind in v.PRESENT else "other" for kind in declared.kinds}
    return frozenset(kinds | {"other"} if INSTANT in kinds else kinds) or v.PRESENT


def _wording(operator: str) -> str:
    kind, _, name = operator.rpartition(":")
    return f"the {kind if kind == 'calculation' else 'function' if name[0].isalpha() else 'operator'} {name}"


def _unless_missing(compute: Callable[..., Value]) -> Callable[..., Value]:
    def guarded(*values: Value) -> Value:
        if any(value is MISSING for value in values):  # a real run fails before it gets this far
            raise MissingValue("An argument")
        return compute(*values)

    return guarded


@dataclass(frozen=True)
class Operators:
    """The table, as one place in one program uses it. Arguments are not absent."""

    theory: Theory
    is_binary: bool
    is_in_formula: bool = False

    @cached_property
    def _terms(self) -> Terms:
        return self.theory.terms

    def apply(
        self, name: str, arguments: Sequence[Term], settings: Mapping[str, Value] | None = None
    ) -> Term:
        operator, terms = OPERATORS[name], self._terms
        of_run = {
            "is_binary": self.is_binary,
            "max_bytes": self.theory.limits.max_value_bytes,
            "revision": REVISION,
        }
        given = dict(settings or {}) | of_run
        detail = repr(
            [
                name,
                settings,
                self.is_in_formula,
                any(each.binary or each.keywords for each in operator.entries) and of_run,
            ]
        )
        kinds = {*v.ABSENT, *(kind for each in operator.entries for kind in _kinds(each.result))}
        kinds = kinds | {v.RICH} if self.is_in_formula else kinds & (v.JSON | v.ABSENT)
        compute = _unless_missing(lambda *values: operator.apply(values, given))

        def of_case(*values: Term) -> Term:
            def opaque() -> Term:
                return terms.call(_wording(name), values, compute, kinds, detail)

            if all(map(terms.is_literal, values)):
                return opaque()
            gathers = operator.is_function and values[1:] and operator.entries[0].gathers
            taken = [terms.array(values)] if gathers else values
            result = self._otherwise(name, taken, opaque)
            for entry in reversed(operator.entries):
                suits = self._suits(entry, taken)
                if not suits.eq(FALSE):
                    own = {
                        key: value
                        for key, value in given.items()
                        if key in entry.keywords - {"max_bytes", "revision"}
                    }
                    result = choose(suits, self._modelled(entry, taken, own, detail, opaque), result)
            has_other = some(is_a(value, "other") for value in values)
            return result if has_other.eq(FALSE) else choose(has_other, opaque(), result)

        return self._by_case(arguments, of_case)

    def calculate(self, name: str, operands: Term, *, counts_booleans: bool) -> Term:
        terms, entry = self._terms, calculation(name)

        def compute(listed: Value) -> Value:
            return calculate(name, listed, counts_booleans=counts_booleans, is_binary=self.is_binary)

        def opaque(listed: Term) -> Term:
            detail = repr([counts_booleans, self.is_binary])
            if (items := terms.items_of(listed)) is None:
                return terms.call(f"the calculation {name}", [listed], compute, ["number", "broken"], detail)
            each = _unless_missing(lambda *items: compute(list(items)))
            return terms.call(
                f"the calculation {name}", items, each, ["number", "broken"], f"{detail} of each"
            )

        def of_case(*items: Term) -> Term:
            if counts_booleans:
                counted = (
                    choose(v.field(item, "boolean"), terms.literal(1), terms.literal(0)) for item in items
                )
                items = tuple(
                    choose(is_a(item, "boolean"), one, item) for item, one in zip(items, counted, strict=True)
                )
            if any(is_a(item, "number").eq(FALSE) for item in items):
                return v.BROKEN
            if all(map(terms.is_literal, items)):
                return opaque(terms.array(items))
            numbers = [v.narrowed(item, frozenset({"number"})) for item in items]
            arguments = numbers if operand_count(entry) else [terms.array(numbers)]
            result = self._modelled(
                entry, arguments, {}, name, lambda: opaque(terms.array(items)), is_calculation=True
            )
            return choose(every(is_a(item, "number") for item in items), result, v.BROKEN)

        if (items := terms.items_of(operands)) is None:
            return opaque(operands)
        return v.BROKEN if arity_problem(operand_count(entry), len(items)) else self._by_case(items, of_case)

    def by_model(self, model: Callable[[Logic], Term]) -> Term:
        """For a model that is no entry's, and that describes every call."""
        logic = _Logic(self, is_binary=False, use=z3.FreshInt(), is_calculation=False)
        found = model(logic)
        return choose(some(map(v.settled, logic.failures)), v.BROKEN, found)

    def _by_case(
        self, arguments: Sequence[Term], of_case: Callable[..., Term], room: int = _MOST_CASES
    ) -> Term:
        """Takes a choice between a few literals apart, so that a product with such a rate stays linear."""
        for place, argument in enumerate(arguments):
            if 1 < (count := self._literals_in(argument, room)) <= room and len(arguments) < 3:  # noqa: PLR2004
                before, after = arguments[:place], arguments[place + 1 :]
                return self._per_literal(
                    argument,
                    lambda one: self._by_case([*before, one, *after], of_case, room // count),  # noqa: B023
                )
        return of_case(*arguments)

    def _per_literal(self, value: Term, of_one: Callable[[Term], Term]) -> Term:
        return (
            v.across(value, lambda side: self._per_literal(side, of_one))
            if v.branches(value)
            else of_one(value)
        )

    def _literals_in(self, value: Term, room: int) -> int:
        """More than there is room for, if it is not a choice between literals."""
        pending, count = [value], 0
        while pending and count + len(pending) <= room:
            if sides := v.branches(each := pending.pop())[1:]:
                pending += sides
            else:
                count += 1 if self._terms.is_literal(each) else room + 1
        return count + len(pending)

    def _otherwise(self, name: str, arguments: Sequence[Term], opaque: Callable[[], Term]) -> Term:
        """Where no entry suits. A function then tries a list of one for its item, and the other way round."""
        operator = OPERATORS[name]
        if any("list" in each.type.kinds for entry in operator.entries for each in entry.parameters):
            return opaque()
        may_convert = some(is_a(argument, "list") for argument in arguments if operator.is_function)
        return v.BROKEN if may_convert.eq(FALSE) else choose(may_convert, opaque(), v.BROKEN)

    def _suits(self, entry: Entry, arguments: Sequence[Term]) -> Term:
        if (parameters := entry.parameters_for(len(arguments))) is None:
            return FALSE
        conditions = []
        for parameter, argument in zip(parameters, arguments, strict=True):
            conditions.append(is_a(argument, *sorted(_kinds(parameter.type) - {"other"})))
            if (wanted := parameter.type.item) and wanted.kinds:
                items = self._terms.items_of(v.narrowed(argument, frozenset({"list"})))
                conditions += [FALSE] if items is None else (is_a(item, *_kinds(wanted)) for item in items)
        return every(conditions)

    def _as_taken(self, value: Term, kinds: frozenset[str]) -> Term:
        """Where it is of one of these kinds. If that is one kind of time, the term shows it."""
        value = v.narrowed(value, kinds)
        is_plain = len(kinds) == 1 and kinds <= set(v.TEMPORAL) and not self._terms.is_literal(value)
        return v.rebuilt(value, *kinds) if is_plain else value

    def _modelled(
        self,
        entry: Entry,
        arguments: Sequence[Term],
        settings: JsonObject,
        detail: str,
        opaque: Callable[[], Term],
        *,
        is_calculation: bool = False,
    ) -> Term:
        if entry.model is None:
            return opaque()
        parameters = entry.parameters_for(len(arguments)) or []
        given = [
            self._as_taken(each, _kinds(p.type) - {"other"})
            for p, each in zip(parameters, arguments, strict=True)
        ]
        name = f"{entry.function.__qualname__} {detail} {self.is_binary}"
        logic = _Logic(
            self, bool(self.is_binary and entry.binary), v.unknown(name, given, z3.IntSort()), is_calculation
        )
        found = entry.model(logic, *map(logic.argument, parameters, given), **settings)
        if found is None:
            return opaque()
        if entry.result.kinds == {"boolean"}:
            found = v.make("boolean", found)
        elif entry.result.kinds == {"number"}:
            found = logic.number(v.real(found), entry)
        found, applies = (
            choose(some(map(v.settled, logic.failures)), v.BROKEN, found),
            every(map(v.settled, logic.conditions)),
        )
        return found if applies.eq(TRUE) else choose(applies, found, opaque())


@dataclass
class _Logic:
    """For one use of one model."""

    operators: Operators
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
        theory = self.operators.theory
        self._terms, self._arithmetic, times = theory.terms, theory.arithmetic, theory.times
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
            theory = self.operators.theory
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
        found = replace(self.operators, is_in_formula=True).apply(operator, numbers)
        self.fails_if(v.is_absent(found))
        return v.present(found)

    def call(self, name: str, function: Callable[..., Value], *values: Term, gives: Sequence[str]) -> Term:
        return self._terms.call(name, values, _unless_missing(function), gives)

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
        return choose(
            stays_int, v.make("number", found, TRUE, FALSE), self.operators.theory.as_fraction(found)
        )


def _keeps_ints(entry: Entry) -> bool:
    ones = [[1] if each.type.item else 1 for each in entry.parameters]
    return entry.binary is not None and type(entry.binary(*ones)) is int
