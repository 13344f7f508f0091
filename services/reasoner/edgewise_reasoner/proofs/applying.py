"""An operator as a term: the model of each entry that suits its arguments, and otherwise the real code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import z3

from edgewise_core.language.kinds import Value
from edgewise_core.language.operators.calculations import arity_problem, calculate, calculation, operand_count
from edgewise_core.language.operators.modelling import INSTANT, Logic
from edgewise_core.language.operators.table import OPERATORS, Entry
from edgewise_core.language.scope import REVISION
from edgewise_core.language.types import Type
from edgewise_core.values import JsonObject
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.logic import TermLogic, unless_missing
from edgewise_reasoner.proofs.terms import Terms
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.values import FALSE, TRUE, Term, choose, every, is_a, some

MOST_CASES = 16


def _kinds(declared: Type) -> frozenset[str]:
    kinds = {kind if kind in v.PRESENT else "other" for kind in declared.kinds}
    return frozenset(kinds | {"other"} if INSTANT in kinds else kinds) or v.PRESENT


def _wording(operator: str) -> str:
    kind, _, name = operator.rpartition(":")
    return f"the {kind if kind == 'calculation' else 'function' if name[0].isalpha() else 'operator'} {name}"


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
        compute = unless_missing(lambda *values: operator.apply(values, given))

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
            each = unless_missing(lambda *items: compute(list(items)))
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
        logic = self._logic(z3.FreshInt())
        found = model(logic)
        return choose(some(map(v.settled, logic.failures)), v.BROKEN, found)

    def _logic(self, use: Term, *, is_binary: bool = False, is_calculation: bool = False) -> TermLogic:
        return TermLogic(self.theory, replace(self, is_in_formula=True).apply, is_binary, use, is_calculation)

    def _by_case(
        self, arguments: Sequence[Term], of_case: Callable[..., Term], room: int = MOST_CASES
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
        logic = self._logic(
            v.unknown(name, given, z3.IntSort()),
            is_binary=bool(self.is_binary and entry.binary),
            is_calculation=is_calculation,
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
