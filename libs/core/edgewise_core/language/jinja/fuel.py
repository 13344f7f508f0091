"""What one rendering may spend. A unit is a step, an item of a collection, or some characters of text."""

from collections.abc import Iterable
from contextvars import ContextVar
from decimal import Decimal

from jinja2 import Undefined

from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.meter import Budget
from edgewise_core.values.yielding import give_way

FUEL = 1_000_000
CHARACTERS_PER_UNIT = 32
LONGEST_INTEGER_BITS = 4096
_UNITS_AT_A_TIME = 128
_DEEPEST = 100
_DEEPEST_CALLS = 40


def over_limit(what: str) -> NodeFailure:
    return NodeFailure("limit_exceeded", f"The template {what}. A code node suits heavier work.")


class Tank:
    def __init__(self, budget: Budget | None, *, is_strict: bool = False) -> None:
        self.is_strict = is_strict
        self._budget = budget
        self._left = FUEL
        self._calls = 0

    def spend(self, units: int) -> None:
        if units <= 0:
            return
        if units > self._left:  # the work is never done, so the run does not pay for it
            raise over_limit(f"used up its {FUEL:,} units of fuel")
        self._left -= units
        self.charge_run(units)

    def charge_run(self, units: int) -> None:
        if budget := self._budget:
            budget.spent += units
            if budget.spent > budget.most:
                raise over_limit(
                    f"used up the run's {budget.most:,} units of fuel (the limit max_template_fuel)"
                )
            if budget.spent % _UNITS_AT_A_TIME < units:
                give_way()

    def spend_on_text(self, characters: int) -> None:
        self.spend(characters // CHARACTERS_PER_UNIT)

    def weigh(self, values: Iterable[Json]) -> int:
        """Pays for all that the values hold, however often a part is shared, and returns the price.

        Only data passes. Anything else would print with its address, which differs from run to run.
        """
        before, level = self._left, list(values)
        for _ in range(_DEEPEST):
            below: list[Json] = []
            for value in level:
                if isinstance(value, str):
                    self.spend_on_text(len(value))
                elif isinstance(value, list | tuple | range | dict):
                    self.spend(len(value))
                    below += (*value, *value.values()) if isinstance(value, dict) else value
                elif isinstance(value, int):
                    self._weigh_integer(value)
                elif isinstance(value, Decimal):
                    self.spend_on_text(len(Decimal.__str__(value)) + abs(value.adjusted()))
                elif not (value is None or isinstance(value, float | Undefined)):
                    raise TypeError(f"a {type(value).__name__} cannot be used as a value")
            if not (level := below):
                return before - self._left
        raise over_limit(f"nests values more than {_DEEPEST} deep")

    def _weigh_integer(self, value: int) -> None:
        if (bits := value.bit_length()) > LONGEST_INTEGER_BITS:
            raise over_limit(f"has a number of more than {LONGEST_INTEGER_BITS:,} bits")
        self.spend_on_text(bits // 3)

    def __enter__(self) -> None:
        """Counts a call. Python's own limit would depend on how deep the caller of the walk is."""
        self._calls += 1
        if self._calls > _DEEPEST_CALLS:
            raise over_limit(f"nests calls more than {_DEEPEST_CALLS} deep")

    def __exit__(self, *_: object) -> None:
        self._calls -= 1


TANK: ContextVar[Tank] = ContextVar("tank")
