"""The terms of one model, and what is known of them.

What cannot be modelled becomes an unknown function of its arguments. That allows every real run and some
impossible ones, so "no run does this" stays true, and "this run does" must be confirmed.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from functools import partial

import z3

from edgewise_core.language.kinds import Value, identity, kind_of
from edgewise_core.language.operators.modelling import INSTANT
from edgewise_core.values import MissingValue, NodeFailure, is_number
from edgewise_core.values.numbers import exact, is_whole
from edgewise_core.values.paths import MISSING, Part, follow
from edgewise_core.values.times import Date, DateTime, Duration, Months
from edgewise_reasoner.proofs.values import (
    BROKEN,
    CHARACTERS,
    FALSE,
    JSON,
    MISSING_TERM,
    NULL,
    PRESENT,
    RICH,
    SIZE,
    TEMPORAL,
    TRUE,
    Term,
    across,
    branches,
    choose,
    every,
    field,
    has_its_kinds,
    is_a,
    kinds_of,
    make,
    measure,
    narrowed,
    no,
    real,
    some,
    unknown,
)

_LAST_CHARACTER = "\U0002ffff"
"""That the solver's strings can hold."""
_SYMBOLIC = object()
_TRUTHS = {truth: make("boolean", truth) for truth in (False, True)}
_STRINGS = frozenset({"string"})


class Mode(Enum):
    SEARCH = auto()
    """Narrowed by guesses, and with exact arithmetic, to find examples. It proves nothing."""
    PROOF = auto()
    """Allows every run."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """A term of which the solver knows less than a run does."""

    result: Term
    node_id: str | None
    what: str
    arguments: Sequence[Term] = ()
    compute: Callable[..., Value] | None = None
    """The real code, if there is any."""
    fact: Term | None = None
    """It would slow the solver down, so it is stated only once a model depends on its being false."""


class Terms:
    def __init__(self, mode: Mode) -> None:
        self.mode = mode
        self.node_id: str | None = None
        """The node that is being translated."""
        self.facts: list[Term] = []
        self.preferences: list[Term] = []
        """They make an example more lifelike, and keep it clear of boundaries that rounding could move."""
        self.texts: dict[str, int] = {"": 0}
        """Every literal text, with its id. Any other id stands for some other text."""
        self.spelt: dict[int, Term] = {}
        """The values whose characters matter."""
        self.numbers: dict[Fraction, None] = {Fraction(0): None}
        self.doubts: list[Doubt] = []
        self.reads: list[tuple[Term, Part, Term]] = []
        self.at_the_end: list[Callable[[], Iterable[Term]]] = []
        """Facts that can be stated only once all the literals are known."""
        self.aliases: dict[int, tuple[Term, Term]] = {}
        """Each with the term that it stands for."""
        self._others: dict[str, int] = {}
        # By the id of a term. Each holds its term, so that the id stays its own.
        self._values: dict[int, tuple[Term, Value]] = {}
        self._parts: dict[int, tuple[Term, Mapping[Part, Term]]] = {}
        self._bases: dict[int, Term] = {}
        self._done: dict[object, tuple[Sequence[Term], Term]] = {}

    def finish(self) -> None:
        while self.at_the_end:
            self.facts += self.at_the_end.pop()()

    def guess(self, condition: Term) -> None:
        if self.mode is Mode.SEARCH:
            self.facts.append(condition)

    def doubt(self, result: Term, what: str, fact: Term | None = None) -> Term:
        self.doubts.append(Doubt(result, self.node_id, what, fact=fact))
        return result

    def unknown(self, name: str, arguments: Sequence[Term], kinds: Iterable[str]) -> Term:
        self.facts.append(has_its_kinds(value := unknown(name, arguments, kinds=kinds)))
        return value

    def real(self, number: float | Decimal) -> Term:
        self.numbers[fraction := Fraction(exact(number))] = None
        return real(fraction)

    def literal(self, value: Value) -> Term:
        term = _TRUTHS[value] if isinstance(value, bool) else self._spelt(value)
        self._values[term.get_id()] = term, value
        return term

    def _spelt(self, value: Value) -> Term:  # noqa: PLR0911 - one for each kind
        if value is MISSING or value is None:
            return NULL if value is None else MISSING_TERM
        if is_number(value):
            is_decimal = type(value) is Decimal and is_whole(value)
            return make("number", self.real(value), type(value) is int, is_decimal)
        match value:
            case str():
                return make("string", self.texts.setdefault(value, len(self.texts)))
            case list():
                return self.array(list(map(self.literal, value)))
            case dict():
                return self.record({name: self.literal(item) for name, item in value.items()})
            case Date(count) | Duration(count) | Months(count):
                return make(kind_of(value), count)
            case DateTime() if isinstance(value.time.zone, int):
                return make(INSTANT, value.date.ordinal, value.time.nanoseconds, value.offset)
        return make("other", self._others.setdefault(repr(value), len(self._others)))

    def suggest(self, texts: Iterable[str]) -> None:
        """Texts that are worth trying in an example."""
        for text in texts:
            self.literal(text)

    def characters(self, value: Term) -> Term:
        """Of a value that is a string."""
        if branches(value := narrowed(value, _STRINGS)):
            return self.per_branch("characters", [value], self.characters)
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
        whole = make("list", unknown(f"array of {len(items)}", items, z3.IntSort()))
        self.facts.append(SIZE(whole) == len(items))
        self._parts[whole.get_id()] = whole, dict(enumerate(items))
        return whole

    def record(self, fields: Mapping[str, Term]) -> Term:
        """A field that is missing is left out."""
        whole = make("context", unknown(f"object of {list(fields)}", list(fields.values()), z3.IntSort()))
        self._parts[whole.get_id()] = whole, dict(fields.items())
        return whole

    def extended(self, name: str, base: Term, fields: Mapping[str, Term], more: Sequence[Term] = ()) -> Term:
        """An object with some of its fields replaced, as the name, the base and `more` determine."""
        whole = make("context", unknown(name, [base, *more], z3.IntSort()))
        self._parts[whole.get_id()], self._bases[whole.get_id()] = (whole, dict(fields.items())), base
        return whole

    def parts_of(self, value: Term) -> Mapping[Part, Term] | None:
        """None unless it is known to be a list or a context of just these."""
        is_known = value.get_id() in self._parts and value.get_id() not in self._bases
        return self._parts[value.get_id()][1] if is_known else None

    def items_of(self, value: Term) -> list[Term] | None:
        parts = self.parts_of(value) if is_a(value, "list").eq(TRUE) else None
        return None if parts is None else list(parts.values())

    def size(self, value: Term) -> Term:
        """Of a value that is a list."""

        def of_one(listed: Term) -> Term:
            if (items := self.items_of(listed)) is not None:
                return z3.IntVal(len(items))
            self.facts.append(SIZE(listed) >= 0)
            return SIZE(listed)

        return self.per_branch("size", [narrowed(value, frozenset({"list"}))], of_one)

    def most_bytes(self, value: Term) -> float:
        """A bound on its size as JSON. There is none for a value that may nest deeply."""

        def of_one(each: Term) -> float:
            if sides := branches(each)[1:]:
                return max(map(self.most_bytes, sides))
            if self.is_literal(each):
                text = ascii(self.value_of(each))
                return math.inf if "[[[" in text else len(text)
            if (parts := self.parts_of(each)) is not None:
                is_flat = all(kinds_of(part).isdisjoint({"list", "context"}) for part in parts.values())
                sizes = (len(ascii(key)) + self.most_bytes(part) for key, part in parts.items())
                return sum(sizes) if is_flat else math.inf
            return 400 if kinds_of(each).isdisjoint({"string", "list", "context", "other"}) else math.inf

        if (key := ("bytes", value.get_id())) not in self._done:
            self._done[key] = [value], of_one(value)
        return float(self._done[key][1])

    def value_of(self, term: Term) -> Value:
        return self._values.get(term.get_id(), (term, _SYMBOLIC))[1]

    def is_literal(self, term: Term) -> bool:
        return term.get_id() in self._values

    def part(self, whole: Term, *path: Part) -> Term:
        for key in path:
            whole = self.per_branch(f"part {key!r}", [whole], partial(self._part, key=key))
        return whole

    def _part(self, whole: Term, key: Part) -> Term:
        if self.is_literal(whole):
            return self.literal(follow(self.value_of(whole), [key]))
        if whole.get_id() in self.aliases and kinds_of(whole) >= {"list", "context"}:
            return self.part(self.aliases[whole.get_id()][1], key)
        if whole.get_id() in self._parts:
            own, base = self._parts[whole.get_id()][1], self._bases.get(whole.get_id())
            return own[key] if key in own else MISSING_TERM if base is None else self.part(base, key)
        has_it = (
            is_a(whole, "context")
            if isinstance(key, str)
            else every([is_a(whole, "list"), SIZE(whole) > key])
        )
        if has_it.eq(FALSE):
            return MISSING_TERM
        kinds = PRESENT | {RICH} if RICH in kinds_of(whole) else JSON
        part = self.unknown(f"part {key!r}", [whole], {*kinds, "missing"})
        self.facts.append(z3.Implies(no(has_it), is_a(part, "missing")))
        if isinstance(key, int):
            self.facts.append(z3.Implies(has_it, no(is_a(part, "missing"))))
        self.reads.append((whole, key, part))
        return part

    def equal(self, left: Term, right: Term) -> Term:
        """Whether they have the same identity: 1 equals 1.0, and the order of keys does not count."""

        def of_two(one: Term, other: Term) -> Term:
            if self.is_literal(one) and self.is_literal(other):
                return z3.BoolVal(_are_identical(self.value_of(one), self.value_of(other)))
            both = {kind: every([is_a(one, kind), is_a(other, kind)]) for kind in sorted(PRESENT)}
            alike = some(
                every([both[kind], measure(one, kind) == measure(other, kind)])
                for kind in ("boolean", "number", "string", "list", "context", *TEMPORAL)
                if not both[kind].eq(FALSE)
            )
            is_hidden = some([both["list"], both["context"], is_a(one, "other"), is_a(other, "other")])
            if not is_hidden.eq(FALSE):
                found = self.call(
                    "a comparison of lists or contexts", [one, other], _are_identical, ["boolean"]
                )
                alike = some([alike, choose(is_hidden, field(found, "boolean"), FALSE)])
            return some([both["null"], alike])

        return self.per_branch("equal", [left, right], of_two)

    def call(
        self,
        what: str,
        arguments: Sequence[Term],
        compute: Callable[..., Value],
        kinds: Iterable[str],
        detail: str = "",
    ) -> Term:
        """`compute` is the real code. What it is, with the detail, must determine what it does."""

        def apply(*given: Term) -> Term:
            if all(map(self.is_literal, given)):
                return self.computed(compute, map(self.value_of, given))
            result = self.unknown(what + detail, given, kinds)
            self.doubts.append(Doubt(result, self.node_id, what.partition(":")[0], given, compute))
            return result

        return self.per_branch(what + detail, arguments, apply)

    def never_computed(self, what: str, arguments: Sequence[Term], kinds: Iterable[str], detail: str) -> Term:
        """All that is known of it is that equal arguments give equal results."""
        result = self.unknown(what + detail, arguments, kinds)
        self.doubts.append(Doubt(result, self.node_id, what, tuple(arguments)))
        return result

    def look_up(self, what: str, text: Term, compute: Callable[[str], Value], kinds: Iterable[str]) -> Term:
        """Of a value that is a string. It is worked out for every text of the canvas."""

        def of_any(value: Value) -> Value:
            return compute(value if isinstance(value, str) else "")

        def apply(given: Term) -> Term:
            result = self.call(what, [given], of_any, kinds)
            if not self.is_literal(given):
                self.at_the_end.append(
                    lambda: [
                        z3.Implies(given == self.literal(known), result == self.computed(compute, [known]))
                        for known in list(self.texts)
                    ]
                )
            return result

        return self.per_branch(f"table of {what}", [narrowed(text, _STRINGS)], apply)

    def is_known_text(self, text: Term) -> Term:
        """Whether it is one of those that `look_up` works out."""
        is_known = z3.FreshBool()
        self.at_the_end.append(
            lambda: [is_known == some(text == self.literal(each) for each in list(self.texts))]
        )
        return is_known

    def computed(self, compute: Callable[..., Value], values: Iterable[Value]) -> Term:
        try:
            return self.literal(compute(*values))
        except NodeFailure as failure:
            return MISSING_TERM if isinstance(failure, MissingValue) else BROKEN

    def per_branch(self, name: str, arguments: Sequence[Term], apply: Callable[..., Term]) -> Term:
        """If the one unknown argument is a choice, takes each side apart, as they are often literals."""
        key = name, *(argument.get_id() for argument in arguments)
        if key not in self._done:
            match [place for place, argument in enumerate(arguments) if not self.is_literal(argument)]:
                case [place] if branches(arguments[place]):
                    before, after = arguments[:place], arguments[place + 1 :]
                    result = across(
                        arguments[place], lambda side: self.per_branch(name, [*before, side, *after], apply)
                    )
                case _:
                    result = apply(*arguments)
            self._done[key] = arguments, result
        return self._done[key][1]


def _are_identical(left: Value, right: Value) -> bool:
    return left is not MISSING and right is not MISSING and identity(left) == identity(right)
