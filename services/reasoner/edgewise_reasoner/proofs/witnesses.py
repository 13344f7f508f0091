"""From the solver's model to inputs that can be run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from ctypes import c_uint
from decimal import Context, Decimal
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import z3

from edgewise.models.proofs import Witness
from edgewise_core.canvas import ERROR
from edgewise_core.language.kinds import Value
from edgewise_core.language.operators.modelling import DATE, DURATION, INSTANT
from edgewise_core.running.stand_ins import StandIn, made_up
from edgewise_core.values import Json, JsonObject, is_number, schemas
from edgewise_core.values.numbers import DIGITS, MOST_DIGITS, JsonNumber, as_fraction, exact
from edgewise_core.values.paths import MISSING, Part
from edgewise_core.values.times import Date, DateTime, Duration, Months, Time, Undefined
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.terms import Doubt
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.values import CHARACTERS, SIZE, TEMPORAL, TRUE, Term, every, kinds_of

_LONGEST_LIST = 50
_DEEPEST = 12
_LONG = Context(prec=3 * DIGITS)
_LARGEST = 10**MOST_DIGITS - 1
_LARGEST_WITH_A_POINT = 10**308

Spelling: TypeAlias = Callable[[Fraction, bool], JsonNumber]


def _faithful(amount: Fraction, is_int: bool) -> JsonNumber:  # noqa: FBT001
    if (amount.denominator == 1 and is_int) or abs(amount) > _LARGEST_WITH_A_POINT:
        return max(min(int(amount), _LARGEST), -_LARGEST)
    return as_fraction(_LONG.divide(Decimal(amount.numerator), Decimal(amount.denominator)))


def _rounded(amount: Fraction, _is_int: bool, digits: int) -> JsonNumber:  # noqa: FBT001
    return _faithful(round(amount, digits), is_int=True)


_SPELLINGS: list[Spelling] = [
    *(partial(_rounded, digits=digits) for digits in (0, 1, 2, 4, 8, 40)),
    _faithful,
]


class Reading:
    """One model of the solver."""

    spellings = _SPELLINGS

    def __init__(self, model: Term, theory: Theory) -> None:
        self._model, self._terms, self._times = model, theory.terms, theory.times
        self._arithmetic = theory.arithmetic
        self._texts = list(self._terms.texts)
        self._other_texts: dict[int, int] = {}
        self._parts: dict[str, dict[Part, Term]] = defaultdict(dict)
        for whole, key, part in self._terms.reads:
            self._parts[self._value(whole).sexpr()][key] = part

    def witnesses(self, given: Term, versions: Sequence[Version]) -> list[Witness]:
        """The plainest first."""
        found = (self.witness(given, versions, spell) for spell in self.spellings)
        return list({repr(witness): witness for witness in found}.values())

    def witness(self, given: Term, versions: Sequence[Version], spell: Spelling) -> Witness:
        clock = self._times.clock
        return Witness(
            inputs=self.json(given, versions[0].top.flow.input_schema, spell),
            stand_ins=dict(self.stand_ins(versions, spell)),
            started_at=None if clock is None else self._text(self._value(clock)),
        )

    def corrections(self, doubts: Iterable[Doubt]) -> Iterator[tuple[Doubt, Term]]:
        """What the real code gives where the model made something up."""
        for doubt in doubts:
            with suppress(LookupError, Undefined):
                if not self.holds(fact := self._truth_of(doubt)):
                    yield doubt, fact

    def _truth_of(self, doubt: Doubt) -> Term:
        if doubt.compute is None:
            return TRUE if doubt.fact is None else doubt.fact
        values = list(map(self._value, doubt.arguments))
        truly = self._terms.computed(doubt.compute, list(map(self._exactly, values)))
        if not kinds_of(truly) <= kinds_of(doubt.result):  # no run gets as far as this call with these
            return TRUE
        at_these = every(given == value for given, value in zip(doubt.arguments, values, strict=True))
        return z3.Implies(at_these, doubt.result == truly)

    def lemmas(self) -> list[Term]:
        """What is true of rounding and of the calendar, and is not so in the model."""
        return [
            *self._arithmetic.lemmas(self.number, self.holds),
            *self._times.lemmas(self.number, self.holds),
        ]

    def holds(self, condition: Term) -> bool:
        return bool(self._value(condition).eq(TRUE))

    def number(self, term: Term) -> Fraction:
        number = self._value(term)
        return Fraction((number.approx(3 * DIGITS) if z3.is_algebraic_value(number) else number).as_string())

    def _exactly(self, value: Term) -> Value:
        """Raises LookupError unless the model says all that there is to the value."""
        kind = value.decl().name()
        if kind in TEMPORAL:
            return self._time(value)
        if kind in ("list", "context", "other", "broken"):
            raise LookupError
        if kind == "string" and value.arg(0).as_long() not in range(len(self._texts)):
            raise LookupError
        found = self.json(value, {}, _faithful)
        if is_number(found):
            if not z3.is_rational_value(value.arg(0)) or Fraction(exact(found)) != self.number(value.arg(0)):
                raise LookupError
            return exact(found) if self.holds(value.arg(2)) else found
        return found

    def stand_ins(self, versions: Sequence[Version], spell: Spelling) -> Iterator[tuple[str, StandIn]]:
        for effect in (each for version in versions for each in version.effects.values()):
            node, behaviour = effect.node, effect.behaviour
            if node.is_effect and self.holds(effect.is_made):
                if self.holds(behaviour.fails):
                    yield node.id, StandIn(outcome=ERROR)
                else:
                    outcome = next(name for name, taken in behaviour.outcomes.items() if self.holds(taken))
                    outputs = self.json(behaviour.outputs, node.output_schema, spell)
                    yield node.id, StandIn(outputs=outputs, outcome=outcome)

    def _value(self, term: Term) -> Term:
        return self._model.eval(term, model_completion=True)

    def json(self, term: Term, schema: JsonObject, spell: Spelling, depth: int = 0) -> Json:
        value = self._value(term)
        match value.decl().name():
            case "boolean":
                return self.holds(value.arg(0))
            case "number":
                return spell(self.number(value.arg(0)), self.holds(value.arg(1)))
            case "string":
                return self._text(value)
            case "context" | "list" if depth < _DEEPEST:
                return self._compound(value, schema, spell, depth)
            case "missing":
                return MISSING
        return None

    def _time(self, value: Term) -> Value:
        kind, (measure, *clock) = value.decl().name(), [each.as_long() for each in value.children()]
        if kind == INSTANT:
            return DateTime(Date(measure), Time(*clock))
        return Date(measure) if kind == DATE else Duration(measure) if kind == DURATION else Months(measure)

    def _text(self, value: Term) -> str:
        if (text_id := int(value.arg(0).as_long())) in range(len(self._texts)):
            return self._texts[text_id]
        for text, time in self._times.readings.values():
            if self._value(text).eq(value) and self._value(time).decl().name() in TEMPORAL:
                with suppress(Undefined):
                    return str(self._time(self._value(time)))
        if any(self._value(each).eq(value) for each in self._terms.spelt.values()):
            return _characters(self._value(CHARACTERS(value)))
        return f"text {self._other_texts.setdefault(text_id, len(self._other_texts) + 1)}"

    def _compound(self, value: Term, schema: JsonObject, spell: Spelling, depth: int) -> Json:
        def part(key: Part, term: Term) -> Json:
            inner = schemas.property_schema(schema, key) if isinstance(key, str) else schemas.items(schema)
            return self.json(term, inner, spell, depth + 1)

        found = {key: part(key, term) for key, term in self._parts[value.sexpr()].items()}
        if value.decl().name() == "context":
            return {key: item for key, item in found.items() if isinstance(key, str) and item is not MISSING}
        # Left open, the solver's lists are empty, and would take no container through a round.
        size = self._model.eval(SIZE(value))
        length = min(size.as_long(), _LONGEST_LIST) if z3.is_int_value(size) else 1
        filler = made_up(schemas.items(schema), {}, "item")
        return [filler if found.get(index, MISSING) is MISSING else found[index] for index in range(length)]


def _characters(string: Term) -> str:
    length = z3.Z3_get_string_length(string.ctx_ref(), string.as_ast())
    z3.Z3_get_string_contents(string.ctx_ref(), string.as_ast(), length, codes := (c_uint * length)())
    return "".join(map(chr, codes)).encode(errors="replace").decode()
