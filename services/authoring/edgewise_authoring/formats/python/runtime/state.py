import copy
import math
from collections.abc import Callable
from typing import TypeAlias

from edgewise_authoring.formats.python.runtime.comparisons import contains
from edgewise_authoring.formats.python.runtime.contracts import checked
from edgewise_authoring.formats.python.runtime.values import (
    MISSING,
    Failure,
    Json,
    JsonObject,
    find,
    is_number,
    read,
)

Write: TypeAlias = tuple[list[str], Json]  # a path inside the state, and a value


class State:
    """A workflow's fields. It remembers who wrote what, as a step sees only the steps that lead to it."""

    def __init__(self, fields: JsonObject, initial: Callable[[str], Json] | None = None) -> None:
        self.fields = fields if initial else copy.deepcopy(fields)  # a default may end up with the caller
        self._initial = initial or (lambda name: find(self.fields, name, "default"))
        self._log: list[tuple[str, tuple[Write, ...]]] = []
        self._sees: Callable[[str], bool] = lambda _step: True

    def __getitem__(self, name: str) -> Json:
        """A field, which must have a value."""
        return read({name: self.get(name)}, name)

    def get(self, name: str, *pending: Write) -> Json:
        writes = [write for step, made in self._log if self._sees(step) for write in made]
        value = self._initial(name)
        for (field, *inside), new in (*writes, *pending):
            if field == name:
                value = reduced(value, inside, new, self.fields[name].get("reducer", "replace"))
        checked({name: value}, {"properties": self.fields}, "invalid_state")
        return value

    def write(self, step: str, *writes: Write) -> None:
        """All of them, or none."""
        for name in {path[0] for path, _ in writes}:
            self.get(name, *writes)
        self._log.append((step, writes))

    def seen(self, *steps: str, apart: bool = False) -> "State":
        """With the writes of these steps alone, or apart from theirs."""
        view = copy.copy(self)
        view._sees = lambda step: (step in steps) != apart  # noqa: SLF001
        return view

    def writes(self) -> list[Write]:
        return [write for _, made in self._log for write in made]


class RoundStates:
    """Gives each round of a container a state of its own, and gathers the writes of those that succeed."""

    def __init__(self, outer: State, *, in_turn: bool) -> None:
        self.writes: list[Write] = []
        self._outer = outer
        self._in_turn = in_turn
        self._latest: JsonObject = {}

    def begin(self) -> State:
        return State(self._outer.fields, self._field)

    def keep(self, ended: State) -> None:
        if self._in_turn:
            self._latest |= {path[0]: ended.get(path[0]) for path, _ in ended.writes()}
        self.writes += ended.writes()

    def merged(self) -> State:
        state = State(self._outer.fields, self._outer.get)
        state.write("", *self.writes)
        return state

    def _field(self, name: str) -> Json:
        return self._latest[name] if name in self._latest else self._outer.get(name)


def reduced(held: Json, inside: list[str], new: Json, reducer: str) -> Json:
    """A field after one write. A write to a path inside the field replaces that part alone."""
    if inside and (held is MISSING or isinstance(held, dict)):
        part = reduced(find(held, inside[0]), inside[1:], new, "replace")
        return find(held, default={}) | {inside[0]: part}
    if (value := MISSING if inside else combined(MISSING if held is None else held, new, reducer)) is MISSING:
        raise Failure("invalid_state", f"{reducer} cannot combine the field with {new!r}.")
    return value


def combined(held: Json, new: Json, reducer: str) -> Json:
    """MISSING if the reducer does not suit them."""
    are_numbers, value = is_number(held) and is_number(new), MISSING
    match reducer, find(held, default=[]), new:
        case "replace", _, _:
            value = new
        case "add" | "max" | "merge_object", _, _ if held is MISSING:
            value = new if reducer != "merge_object" or isinstance(new, dict) else MISSING
        case "append", list(items), _:
            value = items + (new if isinstance(new, list) else [new])
        case "merge_object", dict(), dict():
            value = held | new
        case "set_union", list(items), list():
            value = list(items)
            value.extend(item for item in new if not contains(value, item))
        case "max", _, _ if are_numbers or (isinstance(held, str) and isinstance(new, str)):
            value = max(held, new)
        case ("add", str(), str()) | ("add", list(), list()):
            value = held + new
        case "add", _, _ if are_numbers and math.isfinite(held + new):
            value = held + new
    return value
