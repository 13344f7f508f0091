"""What the `model` of an entry is written with. The prover supplies the logic, so the core needs no solver.

A model takes a `Logic`, and then a term for each argument and its entry's settings, `is_binary` included.
A parameter that is annotated `Decimal` gets a real number, and any other a value of a kind that it accepts.
The model gives a truth if its entry gives a boolean, a real number if that gives a number, and otherwise a
value. It may give None, for a call that it cannot describe. It must allow all that its entry really does.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Protocol, TypeAlias

from edgewise_core.language.kinds import Value

Term: TypeAlias = Any
"""A truth, a real or whole number, a text or a value. Numbers and texts take Python's operators."""
Model: TypeAlias = Callable[..., Term | None]

DATE, INSTANT = "date", "date and time"
DURATION, MONTHS = "days and time duration", "years and months duration"
ORDERED = ("number", "string", DATE, INSTANT, DURATION, MONTHS)


class Logic(Protocol):
    @property
    def is_binary(self) -> bool:
        """Whether the model stands for the entry's `binary`, and its numbers are doubles."""

    def every(self, *truths: Term) -> Term: ...

    def some(self, *truths: Term) -> Term: ...

    def no(self, truth: Term) -> Term: ...

    def is_never(self, truth: Term) -> bool:
        """Whether it is plainly false, so that what depends on it can be left out."""

    def choose(self, truth: Term, then: Term, otherwise: Term) -> Term: ...

    def fails_if(self, truth: Term) -> None: ...

    def may_fail_if_beyond(self, number: Term, limit: int) -> None:
        """For a magnitude that is safe, and that no ordinary value comes near."""

    def only_if(self, truth: Term) -> None:
        """Elsewhere, the model says nothing."""

    def prefer(self, truth: Term) -> None:
        """It makes an example more lifelike."""

    def guess(self, truth: Term) -> None:
        """It is assumed in the search for an example, and never in a proof."""

    def literal(self, value: Value) -> Term: ...

    def is_a(self, value: Term, *kinds: str) -> Term:
        """The kinds are FEEL's. A model sees a date and time only if it has a fixed offset."""

    def measure(self, value: Term, kind: str) -> Term:
        """Of a value of that kind: its truth, amount, characters or length, or its place in order."""

    def clock(self, instant: Term) -> tuple[Term, Term, Term]:
        """Its day's ordinal, the nanoseconds since that day's midnight, and its offset in seconds."""

    def make(self, kind: str, *measures: Term) -> Term:
        """A date or a duration from its measure, or an instant from its clock."""

    def items(self, value: Term) -> Sequence[Term] | None:
        """None unless it is a list of known length."""

    def part(self, value: Term, key: str | int) -> Term:
        """It may be of the kind `missing`."""

    def equal(self, left: Term, right: Term) -> Term:
        """Whether they have the same `identity`."""

    def text(self, value: Term) -> str | None:
        """None unless it is a literal string."""

    def length(self, string: Term) -> Term: ...

    def has_text(self, whole: Term, part: Term, where: str) -> Term:
        """Of two strings. `where` is `start`, `end` or `anywhere`."""

    def parsed(self, text: Term, *kinds: str) -> Term:
        """The time of one of these kinds that a text spells, if it is of one."""

    def apply(self, operator: str, *values: Term) -> Term:
        """Another entry's value. If that fails, so does this."""

    def call(self, name: str, function: Callable[..., Value], *values: Term, gives: Sequence[str]) -> Term:
        """A value that only the real code can compute. Among its kinds, `broken` is a failure."""

    def look_up(
        self, name: str, function: Callable[[Value], Value], text: Term, gives: Sequence[str]
    ) -> Term:
        """Like `call`, and worked out for each text that the canvas names. It is asked only of a string."""

    def suggest_matches(self, pattern: str) -> None:
        """Texts that match it are worth trying in an example."""

    def real(self, number: Term | Fraction) -> Term: ...

    def constant(self, number: Term) -> Fraction | None: ...

    def floor(self, number: Term) -> Term: ...

    def quotient(self, whole: Term, divisor: int) -> Term:
        """Rounded down."""

    def root(self, number: Term) -> Term:
        """The exact square root."""

    def rounded(self, exact: Term, *operands: Term) -> Term:
        """The nearest number of the arithmetic. In decimals, whole operands keep a whole result exact."""

    def nearly(self, exact: Term) -> Term:
        """For a result whose last place may be off by one."""

    def written(self, number: Term, like: Sequence[Term] = (), *, as_double: bool = False) -> Term:
        """A value as `as_fraction` or `float` gives it. It has no point if it is like some that have none."""

    def calendar(self, ordinal: Term) -> tuple[Term, Term, Term]:
        """The year, month and day."""

    def ordinal(self, year: Term, month: Term, day: Term) -> Term:
        """A day that the month lacks becomes its last."""


def both(logic: Logic, left: Term, right: Term, *kinds: str) -> Term:
    """Whether they are of the same one of these kinds."""
    return logic.some(*(logic.every(logic.is_a(left, kind), logic.is_a(right, kind)) for kind in kinds))


def magnitude(logic: Logic, number: Term) -> Term:
    return logic.choose(number < 0, -number, number)


def ordering(relate: Callable[[Term, Term], Term], kinds: Sequence[str] = ORDERED) -> Callable[..., Term]:
    """The model of a comparison of two values that are of one of these kinds."""

    def model(logic: Logic, left: Term, right: Term) -> Term:
        logic.fails_if(logic.no(both(logic, left, right, *kinds)))
        apart = magnitude(logic, logic.measure(left, "number") - logic.measure(right, "number"))
        logic.prefer(logic.some(logic.no(both(logic, left, right, "number")), apart * 10**6 >= 1))
        return logic.some(
            *(
                logic.every(
                    both(logic, left, right, kind),
                    relate(logic.measure(left, kind), logic.measure(right, kind)),
                )
                for kind in kinds
                if not logic.is_never(both(logic, left, right, kind))
            )
        )

    return model
