"""JSON values as terms of the solver.

What cannot be modelled becomes an unknown function of its arguments. That allows every real run and some
impossible ones, so "no run does this" stays true, and "this run does" must be confirmed.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

import z3

from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.paths import MISSING, Part, follow

Term: TypeAlias = Any

_json = z3.Datatype("Json")
_json.declare("missing")
_json.declare("broken")  # computing it fails the node
_json.declare("null")
_json.declare("boolean", ("truth", z3.BoolSort()))
_json.declare("number", ("amount", z3.RealSort()), ("is_float", z3.BoolSort()))
_json.declare("string", ("text_id", z3.IntSort()))  # the solver is slow with real strings
_json.declare("array", ("array_id", z3.IntSort()))
_json.declare("object", ("object_id", z3.IntSort()))
J: Any = _json.create()

TRUE, FALSE = z3.BoolVal(val=True), z3.BoolVal(val=False)
CHARACTERS = z3.Function("characters", J, z3.StringSort())
SIZE = z3.Function("size", J, z3.IntSort())

_LAST_CHARACTER = "\U0002ffff"
"""That the solver's strings can hold."""
_SYMBOLIC = object()


class Mode(Enum):
    SEARCH = auto()
    """Narrowed by guesses, to find examples. It proves nothing."""
    EXACT = auto()
    """Allows every run, if arithmetic were exact."""
    ROUNDED = auto()
    """Allows every run, with the rounding and overflow of floating point."""


def every(conditions: Iterable[Term]) -> Term:
    kept = [each for each in conditions if not z3.is_true(each)]
    return FALSE if any(map(z3.is_false, kept)) else z3.And(kept) if kept[1:] else next(iter(kept), TRUE)


def some(conditions: Iterable[Term]) -> Term:
    kept = [each for each in conditions if not z3.is_false(each)]
    return TRUE if any(map(z3.is_true, kept)) else z3.Or(kept) if kept[1:] else next(iter(kept), FALSE)


def no(condition: Term) -> Term:
    return FALSE if z3.is_true(condition) else TRUE if z3.is_false(condition) else z3.Not(condition)


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if z3.is_true(condition) or then.eq(otherwise):
        return then
    return otherwise if z3.is_false(condition) else z3.If(condition, then, otherwise)


_KINDS = {J.constructor(index).name(): index for index in range(J.num_constructors())}


def is_a(value: Term, *kinds: str) -> Term:
    if value.decl().kind() == z3.Z3_OP_DT_CONSTRUCTOR:
        return TRUE if value.decl().name() in kinds else FALSE
    return some(J.recognizer(_KINDS[kind])(value) for kind in kinds)


def is_absent(value: Term) -> Term:
    return is_a(value, "missing", "broken")


def unless_absent(parts: Sequence[Term], whole: Term) -> Term:
    """The first part that has no value decides, as it is the first to be evaluated."""
    for part in reversed(parts):
        whole = choose(is_absent(part), part, whole)
    return whole


def unknown(name: str, arguments: Sequence[Term], sort: Term = J) -> Term:
    """The same name means the same function, in every version."""
    short = hashlib.sha256(name.encode()).hexdigest()[:24]
    return z3.Function(f"f{short}", *(argument.sort() for argument in arguments), sort)(*arguments)


@dataclass(frozen=True, slots=True)
class Opaque:
    """A use of a function that only the real code can compute."""

    result: Term
    arguments: Sequence[Term]
    compute: Callable[..., Json]


class Terms:
    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self.facts: list[Term] = []
        self.preferences: list[Term] = []
        """They make an example more lifelike, and keep it clear of boundaries that rounding could move."""
        self.texts: dict[str, int] = {"": 0}
        """Every literal text, with its id. Any other id stands for some other text."""
        self.spelt: dict[int, Term] = {}
        """The values whose characters matter."""
        self.numbers: dict[float, None] = {0: None}
        self.opaque: list[Opaque] = []
        self.reads: list[tuple[Term, Part, Term]] = []
        self.at_the_end: list[Callable[[], Iterable[Term]]] = []
        """Facts that can be stated only once all the literals are known."""
        # By the id of a term. Each holds its term, so that the id stays its own.
        self._values: dict[int, tuple[Term, Json]] = {}
        self._parts: dict[int, tuple[Term, Mapping[Part, Term]]] = {}
        self._bases: dict[int, Term] = {}
        self._done: dict[object, tuple[Sequence[Term], Term]] = {}

    def finish(self) -> None:
        while self.at_the_end:
            self.facts += self.at_the_end.pop()()

    def guess(self, condition: Term) -> None:
        if self.mode is Mode.SEARCH:
            self.facts.append(condition)

    def real(self, number: float) -> Term:
        self.numbers[number] = None
        return z3.RealVal(str(Fraction(number if self.mode is Mode.ROUNDED else repr(number))))

    def literal(self, value: Json) -> Term:
        term = self._spelt(value)
        self._values[term.get_id()] = term, value
        return term

    def _spelt(self, value: Json) -> Term:
        if value is MISSING or value is None:
            return J.null if value is None else J.missing
        if isinstance(value, bool):
            return J.boolean(value)
        if isinstance(value, str):
            return J.string(self.texts.setdefault(value, len(self.texts)))
        if isinstance(value, list):
            return self.array(list(map(self.literal, value)))
        if isinstance(value, dict):
            return self.record({name: self.literal(item) for name, item in value.items()})
        return J.number(self.real(value), isinstance(value, float))

    def suggest(self, texts: Iterable[str]) -> None:
        """Texts that are worth trying in an example."""
        for text in texts:
            self.literal(text)

    def characters(self, value: Term) -> Term:
        """Of a value that is a string."""
        if isinstance(text := self.value_of(value), str) and max(text, default="") <= _LAST_CHARACTER:
            return z3.StringVal(text.replace("\\", r"\u{5c}"))

        def table() -> Iterable[Term]:
            for known in list(self.texts):
                is_it = value == self.literal(known)
                yield z3.Implies(is_it, CHARACTERS(value) == self.characters(self.literal(known)))

        if value.get_id() not in self.spelt and not self.is_literal(value):
            self.spelt[value.get_id()] = value
            self.at_the_end.append(table)
        return CHARACTERS(value)

    def array(self, items: Sequence[Term]) -> Term:
        whole = J.array(unknown(f"array of {len(items)}", items, z3.IntSort()))
        self.facts.append(SIZE(whole) == len(items))
        self._parts[whole.get_id()] = whole, dict(enumerate(items))
        return whole

    def record(self, fields: Mapping[str, Term]) -> Term:
        """A field that is missing is left out."""
        whole = J.object(unknown(f"object of {list(fields)}", list(fields.values()), z3.IntSort()))
        self._parts[whole.get_id()] = whole, dict(fields.items())
        return whole

    def extended(self, name: str, base: Term, fields: Mapping[str, Term]) -> Term:
        """An object with some of its fields replaced, in a way that the name and the base determine."""
        whole = J.object(unknown(name, [base], z3.IntSort()))
        self._parts[whole.get_id()], self._bases[whole.get_id()] = (whole, dict(fields.items())), base
        return whole

    def items_of(self, value: Term) -> list[Term] | None:
        """None unless it is known to be an array of just these."""
        is_known = value.get_id() in self._parts and z3.is_true(is_a(value, "array"))
        return list(self._parts[value.get_id()][1].values()) if is_known else None

    def value_of(self, term: Term) -> Json:
        return self._values.get(term.get_id(), (term, _SYMBOLIC))[1]

    def is_literal(self, term: Term) -> bool:
        return term.get_id() in self._values

    def part(self, whole: Term, *path: Part) -> Term:
        for key in path:
            whole = self._per_branch(f"part {key!r}", [whole], partial(self._part, key=key))
        return whole

    def _part(self, whole: Term, key: Part) -> Term:
        if self.is_literal(whole):
            return self.literal(follow(self.value_of(whole), [key]))
        if whole.get_id() in self._parts:
            own, base = self._parts[whole.get_id()][1], self._bases.get(whole.get_id())
            return own[key] if key in own else J.missing if base is None else self.part(base, key)
        has_it = (
            is_a(whole, "object")
            if isinstance(key, str)
            else every([is_a(whole, "array"), SIZE(whole) > key])
        )
        if z3.is_false(has_it):
            return J.missing
        part = unknown(f"part {key!r}", [whole])
        self.facts += [no(is_a(part, "broken")), z3.Implies(no(has_it), is_a(part, "missing"))]
        if isinstance(key, int):
            self.facts.append(z3.Implies(has_it, no(is_a(part, "missing"))))
        self.reads.append((whole, key, part))
        return part

    def call(self, name: str, arguments: Sequence[Term], compute: Callable[..., Json]) -> Term:
        """`compute` is the real code. Where it raises NodeFailure, the result is broken."""

        def apply(*given: Term) -> Term:
            if all(map(self.is_literal, given)):
                return self.computed(compute, map(self.value_of, given))
            self.opaque.append(Opaque(result := unknown(name, given), given, compute))
            self.facts.append(no(is_a(result, "missing")))
            return result

        return self._per_branch(name, arguments, apply)

    def call_on_text(self, name: str, text: Term, compute: Callable[[Json], Json]) -> tuple[Term, Term]:
        """It is tried on every text of the canvas. Also returns whether `text` is one of those."""
        result, is_known = self.call(name, [text], compute), z3.FreshBool()

        def table() -> Iterable[Term]:
            cases = [
                (text == self.literal(known), self.computed(compute, [known])) for known in list(self.texts)
            ]
            yield from (z3.Implies(matches, result == value) for matches, value in cases)
            yield is_known == some(matches for matches, _ in cases)

        self.at_the_end.append(table)
        return result, is_known

    def computed(self, compute: Callable[..., Json], values: Iterable[Json]) -> Term:
        given = list(values)
        try:
            return self.literal(compute(*given))
        except NodeFailure:
            return J.broken
        except TypeError:
            if any(value is MISSING for value in given):  # a real run fails before it gets this far
                return J.broken
            raise

    def _per_branch(self, name: str, arguments: Sequence[Term], apply: Callable[..., Term]) -> Term:
        """If the one unknown argument is a choice, takes each side apart, as they are often literals."""
        key = name, *(argument.get_id() for argument in arguments)
        if key not in self._done:
            match [place for place, argument in enumerate(arguments) if not self.is_literal(argument)]:
                case [place] if z3.is_app_of(arguments[place], z3.Z3_OP_ITE):
                    condition, *sides = arguments[place].children()
                    results = (
                        self._per_branch(name, [*arguments[:place], side, *arguments[place + 1 :]], apply)
                        for side in sides
                    )
                    self._done[key] = arguments, choose(condition, *results)
                case _:
                    self._done[key] = arguments, apply(*arguments)
        return self._done[key][1]
