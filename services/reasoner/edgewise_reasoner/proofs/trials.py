"""Inputs to try on the real walk: from the contract, from the literals, and near those that came close."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal, localcontext
from functools import cached_property
from random import Random

from edgewise.models.proofs import Witness
from edgewise_core.language import tree as t
from edgewise_core.language.kinds import Value
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.program import Program
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json, JsonObject, canonical, is_number, schemas
from edgewise_core.values.numbers import UNROUNDED, JsonNumber, as_json_number, exact
from edgewise_core.values.paths import MISSING, Part
from edgewise_core.values.schemas import Checker
from edgewise_core.values.times import Date, Undefined
from edgewise_reasoner.proofs.trees import trees_of

_ORDINARY = (1, 2, 3, 5, 10, 25, 40, 100, 1000, 50000, 0.5, 0, -1)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_BEYOND_THE_DIGITS = Decimal("1e-40")
_ALMOST_1 = Decimal("0." + "9" * 40)
_LARGEST = 10**100
_OLDEST = 120
_DEEPEST = 6
_MOST_LITERALS = 200
_NUDGES, _FEW_NUDGES = 150, 15
_SHORT = 6
"""The characters of a number that needs no making plainer."""


class Trials:
    """They are the same each time. Inputs that took a new way are varied further."""

    def __init__(
        self, programs: Sequence[Program], rehearse: Callable[[Witness], list[Rehearsal | None]], today: date
    ) -> None:
        self.made: list[tuple[Witness, list[Rehearsal | None]]] = []
        """Those that succeed come first."""
        self._programs, self._rehearse, self._today = programs, rehearse, Date(today.toordinal())
        self._random = Random(0)  # noqa: S311 - so that the same question gets the same answer
        self._count = 0
        self._tried: set[str] = set()
        self._by_way: dict[frozenset[str], JsonObject] = {}
        self._options: dict[str, list[Json]] = {}
        self._checkers: dict[str, Checker] = {}

    def make(self, count: int, until: float) -> None:
        """Up to that many in all, once."""
        schema = self._programs[0].flow.input_schema | {"type": "object"}
        for number in range(self._count, count):
            if time.monotonic() >= until:
                break
            inputs = self._value(schema, 0)
            if number % 2 and self._by_way:
                kept = self._random.choice(list(self._by_way.values()))
                inputs = kept | {
                    name: inputs[name] for name in inputs if self._random.random() < 1.5 / len(inputs)
                }
                inputs = _nudged(inputs, self._random, _moved) if number % 4 == 1 else inputs
            if canonical(inputs) not in self._tried:
                self._tried.add(canonical(inputs))
                self._try(inputs)
        self._count = max(count, self._count)
        self.made.sort(
            key=lambda trial: not all(run and run.result.status == "succeeded" for run in trial[1])
        )

    def _try(self, inputs: JsonObject) -> None:
        runs, stand_ins = self._rehearse(Witness(inputs=inputs)), {}
        for run in filter(None, runs):
            self._by_way.setdefault(frozenset(run.reached), inputs)
            for key, result in run.trace.results.items():
                if (node := run.trace.began_with[key][0]).is_effect and isinstance(result, Finished):
                    if self._for(node.output_schema).violations(result.outputs):
                        return  # what was made up for it is not of its type
                    stand_ins[node.id] = StandIn(outputs=result.outputs, outcome=result.outcome)
        # What is made up depends on a node's id, and would tell a renamed node from its old self.
        if any(runs) and not (stand_ins and runs[1:]):
            witness = Witness(inputs=inputs, stand_ins=stand_ins)
            self.made.append((witness, self._rehearse(witness) if stand_ins else runs))

    def _for(self, schema: JsonObject) -> Checker:
        if (key := canonical(schema)) not in self._checkers:
            self._checkers[key] = Checker(schema)
        return self._checkers[key]

    def _value(self, schema: JsonObject, depth: int) -> Json:
        random = self._random
        if isinstance(options := schema.get("anyOf", schema.get("oneOf")), list) and options:
            chosen = random.choice(options)
            return self._value(chosen if isinstance(chosen, dict) and depth < _DEEPEST else {}, depth + 1)
        kinds = sorted(schemas.json_types(schema)) or ["object" if "properties" in schema else "any"]
        kind = random.choice(kinds) if "enum" not in schema and depth < _DEEPEST else "any"
        if kind == "object":
            required, fields = schemas.required(schema), schemas.properties(schema)
            given = (name for name in fields if name in required or random.choice([True, True, True, False]))
            return {name: self._value(fields[name], depth + 1) for name in given}
        if kind == "array":
            return [self._value(schemas.items(schema), depth + 1) for _ in range(random.choice([0, 1, 2, 3]))]
        if (key := canonical(schema)) not in self._options:
            self._options[key] = self._scalars(schema)
        return random.choice(self._options[key])

    def _scalars(self, schema: JsonObject) -> list[Json]:
        bounds = [exact(schema[each]) for each in _BOUNDS if is_number(schema.get(each))]
        marks = [*bounds, *(exact(each) for each in self._literals if is_number(each))]
        marks += [(bounds[0] * share + bounds[-1] * (10 - share)) / 10 for share in range(1, 10) if bounds]
        steps = (0, 1, -1, Decimal("0.1"), Decimal("-0.1"))
        numbers = [as_json_number(mark + step) for mark in marks if abs(mark) < _LARGEST for step in steps]
        texts = [each for each in self._literals if isinstance(each, str)]
        if schema.get("format") in ("date", "date-time") or any(map(_day_in, texts)):
            texts += (f"{day}{clock}" for day in self._days for clock in ("", "T09:00:00Z"))
        listed = [
            each for key in ("enum", "examples") if isinstance(schema.get(key), list) for each in schema[key]
        ]
        example = schemas.FORMAT_EXAMPLES.get(str(schema.get("format")), "text")
        options = [*listed, schema.get("const"), *_ORDINARY, *numbers, *texts, example, "", True, False]
        try:
            checker = Checker(schema)
        except schemas.SchemaError:  # it refers to something outside itself
            return options
        return [
            each
            for each in {canonical(each): each for each in options}.values()
            if not checker.violations(each)
        ] or [None]

    @cached_property
    def _days(self) -> list[Date]:
        """Around those that are written out, and as long ago as an age that is."""
        days = [self._today, *filter(None, map(_day_in, self._literals))]
        counts = [int(each) for each in self._literals if is_number(each) and 0 < each < _OLDEST]
        days += (self._today.plus_months(-12 * count) for count in (*counts, 1, 30, 70))
        return [Date(day.ordinal + step) for day in days for step in (0, -1, 1)]

    @cached_property
    def _literals(self) -> list[Value]:
        found: dict[str, Value] = {}
        programs = (each for program in self._programs for each in program.with_callees())
        for tree in (tree for program in programs for tree in _trees_in(program)):
            for part in (part for part in t.parts_in(tree) if isinstance(part, t.Literal)):
                found |= {
                    repr(each): each
                    for each in (part.value if isinstance(part.value, list) else [part.value])
                }
        return list(found.values())[:_MOST_LITERALS]


def _trees_in(program: Program) -> Iterator[t.Tree]:
    for node in program.flow.steps:
        trees = trees_of(program, node)
        own = (
            (*trees.inputs.values(), trees.outputs, trees.while_, trees.until)
            if node.type.kind != "end"
            else ()
        )
        yield from filter(None, own)
        yield from (test for test, _ in trees.outcome.branches) if isinstance(trees.outcome, t.If) else ()


def _day_in(value: Value) -> Date | None:
    with suppress(Undefined):
        return Date.parse(str(value)[:10]) if not is_number(value) else None
    return None


def nearby(witnesses: Sequence[Witness], *, few: bool = False) -> Iterator[Witness]:
    """These, and then some near the last, in case the solver's model is only nearly right."""
    yield from witnesses
    random = Random(0)  # noqa: S311 - as above
    for number in range(_FEW_NUDGES if few else _NUDGES):
        start, move = (witnesses[0], _barely_moved) if few and number % 2 else (witnesses[-1], _moved)
        yield start.model_copy(update={"inputs": _nudged(start.inputs, random, move)})


def with_value(whole: Json, parts: Sequence[Part], value: Json) -> Json:
    """A copy, with the value at these fields. MISSING takes the last one out."""
    if not parts:
        return value
    fields = whole if isinstance(whole, dict) else {}
    changed = fields | {parts[0]: with_value(fields.get(parts[0]), parts[1:], value)}
    return {name: item for name, item in changed.items() if item is not MISSING}


def _moved(number: JsonNumber, random: Random) -> JsonNumber:
    far = round(float(number or 1) * math.exp(random.gauss(0, 2)), random.choice([None, 2]))
    return random.choice([number, far])


def _barely_moved(number: JsonNumber, random: Random) -> JsonNumber:
    with localcontext(UNROUNDED):
        return as_json_number(exact(number) + random.choice([-1, 0, 1]) * _BEYOND_THE_DIGITS)


def _nudged(value: Json, random: Random, move: Callable[[JsonNumber, Random], JsonNumber]) -> Json:
    if isinstance(value, dict):
        return {name: _nudged(item, random, move) for name, item in value.items()}
    if isinstance(value, list):
        return [_nudged(item, random, move) for item in value or [1]]
    return move(value, random) if is_number(value) and abs(value) < _LARGEST else value


def plainest(witness: Witness, is_shown: Callable[[Witness], bool]) -> Witness:
    """With a run that starts now, and with short numbers, wherever that still shows it."""
    if witness.started_at and is_shown(at_present := witness.model_copy(update={"started_at": None})):
        witness = at_present
    for name, value in witness.inputs.items():
        if is_number(value) and len(str(value)) > _SHORT:
            rounded = (
                float(f"{exact(value):.{places}e}") for places in range(_SHORT) if abs(value) < _LARGEST
            )
            options = (1, 0, *(as_json_number(exact(each)) for each in rounded), _ALMOST_1)
            plainer = (
                witness.model_copy(update={"inputs": witness.inputs | {name: each}}) for each in options
            )
            witness = next(filter(is_shown, plainer), witness)
    return witness
