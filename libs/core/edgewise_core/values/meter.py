"""Keeps a run's values, and the work of its templates and formulas, within the limits."""

from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from edgewise_core.values import Json, NodeFailure, TooDeep, value_too_large
from edgewise_core.values.limits import Limits
from edgewise_core.values.numbers import MOST_DIGITS, NUMBER_TYPES
from edgewise_core.values.yielding import give_way, giving_way

_SCALAR_BYTES = 4
_MOST_REMEMBERED = 256
_KEPT_AT_A_TIME = 4
_MOST_KEPT = 32
_FIXED_SIZE = frozenset({float, bool, type(None)})
_NEVER_TOO_LARGE = _FIXED_SIZE | NUMBER_TYPES
_BITS_OF_AN_ORDINARY_INTEGER = 128
_BYTES_PER_STEP = 32
_STEPS_AT_A_TIME = 128
_PARTS_AT_A_TIME = 32


@dataclass(slots=True)
class Budget:
    """The fuel that all the templates of a run share."""

    most: int
    spent: int = 0


class Size(NamedTuple):
    bytes: int
    height: int


class Meter:
    """Estimates the size of a value as JSON.

    Values share parts, so a few nodes can describe one that would fill the memory when written out.
    Remembering each large part makes measuring cost what the value holds, not what it would expand to.
    """

    def __init__(self, limits: Limits) -> None:
        self.budget = Budget(limits.max_template_fuel)
        self.max_value_bytes = limits.max_value_bytes
        self.call_depth = 0
        """How much of the stack the calls of a formula's own functions take up."""
        self._steps_left = limits.max_formula_steps
        self._gives_way_below = max(0, self._steps_left - _STEPS_AT_A_TIME)
        self._few = min(limits.max_value_bytes // MOST_DIGITS, _MOST_REMEMBERED)
        """So many numbers are within the limit, whatever they are."""
        self._limits = limits
        self._known: dict[int, tuple[int, int, Json]] = {}  # holds the value, so that its id stays its own
        self._kept: dict[int, tuple[int, int, Json]] = {}
        """The largest of those that were known, with the last to be used at the end."""

    def check(self, value: Json) -> None:
        if type(value) in _NEVER_TOO_LARGE:
            return
        if type(value) is list and len(value) < self._few and NUMBER_TYPES.issuperset(map(type, value)):
            return
        if len(self._known) > _MOST_REMEMBERED:
            self._forget()
        self._measure(value, 0)

    def measure(self, value: Json) -> Size:
        """Checks it too."""
        if len(self._known) > _MOST_REMEMBERED:
            self._forget()
        return Size(*self._measure(value, 0))

    def remember(self, value: Json, size: Size, grown_from: Json) -> None:
        """For a value whose size follows from that of an earlier one, which need not be held any longer."""
        self._known.pop(id(grown_from), None)
        self._known[id(value)] = *size, value

    def spend(self, steps: int) -> None:
        """Counts the work of a formula."""
        self._steps_left -= steps
        if self._steps_left >= self._gives_way_below:
            return
        if self._steps_left < 0:
            most = self._limits.max_formula_steps
            message = f"The formulas of this run take more than {most:,} steps (the limit max_formula_steps)."
            raise NodeFailure("limit_exceeded", message)
        self._gives_way_below = max(0, self._steps_left - _STEPS_AT_A_TIME)
        give_way()

    def weigh(self, value: Json) -> None:
        """Checks a value that a formula makes or goes through, and counts the work by its size."""
        if len(self._known) > _MOST_REMEMBERED:
            self._forget()
        self.spend(self._measure(value, 0)[0] // _BYTES_PER_STEP)

    def _forget(self) -> None:
        """Not the largest, or a list that every round reads would be measured in every round."""
        self._kept.update(nlargest(_KEPT_AT_A_TIME, self._known.items(), key=lambda known: known[1][0]))
        self._kept = dict([*self._kept.items()][-_MOST_KEPT:])
        self._known.clear()

    def _measure(self, value: Json, depth: int) -> tuple[int, int]:
        """The size and the height of a value that lies at this depth."""
        if isinstance(value, str):
            size, height = len(value) if value.isascii() else len(value.encode()), 0
        elif not isinstance(value, (list, dict)):
            is_long = type(value) is int and value.bit_length() > _BITS_OF_AN_ORDINARY_INTEGER
            return value.bit_length() // 3 if is_long else _SCALAR_BYTES, 0
        elif id(value) in self._known:
            size, height, _ = self._known[id(value)]
        elif id(value) in self._kept:
            size, height, _ = self._kept[id(value)] = self._kept.pop(id(value))
        else:
            size, height = self._measure_parts(value, depth)
            self._known[id(value)] = size, height, value
        if size > self._limits.max_value_bytes:
            raise value_too_large(self._limits.max_value_bytes)
        if depth + height > self._limits.max_nesting:
            raise NodeFailure("limit_exceeded", f"The {TooDeep(self._limits.max_nesting)}.")
        return size, height

    def _measure_parts(self, value: list[Json] | dict[str, Json], depth: int) -> tuple[int, int]:
        size, height = 2 + len(value), 1
        if depth < self._limits.max_nesting:
            parts = (*value, *value.values()) if isinstance(value, dict) else value
            for part in parts if len(parts) < _PARTS_AT_A_TIME else giving_way(parts, _PARTS_AT_A_TIME):
                if type(part) is str and part.isascii():
                    size += len(part)
                elif type(part) in _FIXED_SIZE or (
                    type(part) is int and part.bit_length() <= _BITS_OF_AN_ORDINARY_INTEGER
                ):
                    size += _SCALAR_BYTES
                else:
                    part_size, part_height = self._measure(part, depth + 1)
                    size, height = size + part_size, max(height, part_height + 1)
                if size > self._limits.max_value_bytes:
                    break
        return size, height
