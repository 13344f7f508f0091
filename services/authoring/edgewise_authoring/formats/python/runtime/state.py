"""A workflow's state, for steps that run one after another."""

import copy
from collections.abc import Callable
from typing import TypeAlias

from edgewise_authoring.formats.python.runtime.constructs import find, read
from edgewise_authoring.formats.python.runtime.contracts import checked
from edgewise_core.language.reducers import apply_write, reducer_of
from edgewise_core.values import Json, JsonObject

Write: TypeAlias = tuple[list[str], Json]  # a path inside the state, and a value


class State:
    """A workflow's fields. It remembers who wrote what, as a step sees only the steps that lead to it."""

    def __init__(
        self, fields: JsonObject, initial: Callable[[str], Json] | None = None, *, is_binary: bool = False
    ) -> None:
        self.fields, self.is_binary = fields, is_binary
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
                value = apply_write(
                    value, inside, new, reducer_of(self.fields[name]), is_binary=self.is_binary
                )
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
        return State(self._outer.fields, self._field, is_binary=self._outer.is_binary)

    def keep(self, ended: State) -> None:
        if self._in_turn:
            self._latest |= {path[0]: ended.get(path[0]) for path, _ in ended.writes()}
        self.writes += ended.writes()

    def merged(self) -> State:
        state = State(self._outer.fields, self._outer.get, is_binary=self._outer.is_binary)
        state.write("", *self.writes)
        return state

    def _field(self, name: str) -> Json:
        return self._latest[name] if name in self._latest else self._outer.get(name)
