"""From the solver's model to inputs that can be run."""

import math
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from ctypes import c_uint
from fractions import Fraction
from functools import partial

import z3

from edgewise.models.proofs import Witness
from edgewise_core.canvas import ERROR
from edgewise_core.running.stand_ins import StandIn, made_up
from edgewise_core.values import Json, JsonObject, is_number, schemas
from edgewise_core.values.paths import MISSING, Part
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.terms import CHARACTERS, SIZE, Term, Terms

_LONGEST_LIST = 50
_DEEPEST = 12
_NUDGES = 150

Spelling = Callable[[Fraction, bool], float]


def _faithful(amount: Fraction, is_float: bool) -> float:  # noqa: FBT001
    if amount.denominator == 1 and not is_float:
        return int(amount)
    return float(max(min(amount, Fraction(sys.float_info.max)), Fraction(-sys.float_info.max)))


def _rounded(amount: Fraction, _is_float: bool, digits: int) -> float:  # noqa: FBT001
    return _faithful(round(amount, digits), is_float=False)


_SPELLINGS: list[Spelling] = [*(partial(_rounded, digits=digits) for digits in (0, 1, 2, 4, 8)), _faithful]


class Reading:
    """One model of the solver."""

    def __init__(self, model: Term, terms: Terms) -> None:
        self._model = model
        self._terms = terms
        self._other_texts: dict[int, int] = {}
        self._parts: dict[str, dict[Part, Term]] = defaultdict(dict)
        for whole, key, part in terms.reads:
            self._parts[self._value(whole).sexpr()][key] = part

    def witnesses(self, given: Term, versions: Sequence[Version]) -> Iterator[Witness]:
        """The plainest first. Then some nearby, in case the model is only nearly right."""
        tried: list[Witness] = []
        for spell in _SPELLINGS:
            inputs = self._json(given, versions[0].top.flow.input_schema, spell)
            witness = Witness(inputs=inputs, stand_ins=dict(self._stand_ins(versions, spell)))
            if repr(witness) not in map(repr, tried):
                tried.append(witness)
                yield witness
        chance = random.Random(0)  # noqa: S311 - so that the same question gets the same answer
        for _ in range(_NUDGES):
            yield tried[-1].model_copy(update={"inputs": _nudged(tried[-1].inputs, chance)})

    def corrections(self) -> Iterator[Term]:
        """What the real code gives where the model made something up."""
        for use in self._terms.opaque:
            values = [self._json(argument, {}, _faithful) for argument in use.arguments]
            if not any(isinstance(value, list | dict) for value in values):
                at_these = z3.And([argument == self._value(argument) for argument in use.arguments])
                yield z3.Implies(at_these, use.result == self._terms.computed(use.compute, values))

    def _stand_ins(self, versions: Sequence[Version], spell: Spelling) -> Iterator[tuple[str, StandIn]]:
        for effect in (each for version in versions for each in version.effects.values()):
            node, behaviour = effect.node, effect.behaviour
            if node.is_effect and self._holds(effect.is_made):
                if self._holds(behaviour.fails):
                    yield node.id, StandIn(outcome=ERROR)
                else:
                    outcome = next(name for name, taken in behaviour.outcomes.items() if self._holds(taken))
                    outputs = self._json(behaviour.outputs, node.output_schema, spell)
                    yield node.id, StandIn(outputs=outputs, outcome=outcome)

    def _value(self, term: Term) -> Term:
        return self._model.eval(term, model_completion=True)

    def _holds(self, condition: Term) -> bool:
        return bool(z3.is_true(self._value(condition)))

    def _json(self, term: Term, schema: JsonObject, spell: Spelling, depth: int = 0) -> Json:
        value = self._value(term)
        match value.decl().name():
            case "boolean":
                return z3.is_true(value.arg(0))
            case "number":
                return spell(_fraction(value.arg(0)), z3.is_true(value.arg(1)))
            case "string":
                return self._text(value)
            case "object" | "array" if depth < _DEEPEST:
                return self._compound(value, schema, spell, depth)
            case "missing":
                return MISSING
        return None

    def _text(self, value: Term) -> str:
        text_id, texts = int(value.arg(0).as_long()), list(self._terms.texts)
        if text_id in range(len(texts)):
            return texts[text_id]
        if any(self._value(each).eq(value) for each in self._terms.spelt.values()):
            return _characters(self._value(CHARACTERS(value)))
        return f"text {self._other_texts.setdefault(text_id, len(self._other_texts) + 1)}"

    def _compound(self, value: Term, schema: JsonObject, spell: Spelling, depth: int) -> Json:
        def part(key: Part, term: Term) -> Json:
            inner = schemas.property_schema(schema, key) if isinstance(key, str) else schemas.items(schema)
            return self._json(term, inner, spell, depth + 1)

        found = {key: part(key, term) for key, term in self._parts[value.sexpr()].items()}
        if value.decl().name() == "object":
            return {key: item for key, item in found.items() if isinstance(key, str) and item is not MISSING}
        # Left open, the solver's lists are empty, and would take no container through a round.
        size = self._model.eval(SIZE(value))
        length = min(size.as_long(), _LONGEST_LIST) if z3.is_int_value(size) else 1
        filler = made_up(schemas.items(schema), {}, "item")
        return [filler if found.get(index, MISSING) is MISSING else found[index] for index in range(length)]


def _fraction(number: Term) -> Fraction:
    fraction: Fraction = (number.approx(20) if z3.is_algebraic_value(number) else number).as_fraction()
    return fraction


def _characters(string: Term) -> str:
    length = z3.Z3_get_string_length(string.ctx_ref(), string.as_ast())
    z3.Z3_get_string_contents(string.ctx_ref(), string.as_ast(), length, codes := (c_uint * length)())
    return "".join(map(chr, codes)).encode(errors="replace").decode()


def _nudged(value: Json, chance: random.Random) -> Json:
    if isinstance(value, dict):
        return {name: _nudged(item, chance) for name, item in value.items()}
    if isinstance(value, list):
        return [_nudged(item, chance) for item in value or [1]]
    if is_number(value):
        with suppress(OverflowError):
            near = math.nextafter(value, chance.choice([-math.inf, math.inf]))
            far = round((value or 1) * math.exp(chance.gauss(0, 2)), chance.choice([None, 2]))
            return chance.choice([value, value, *filter(math.isfinite, [near, far, far])])
    return value
