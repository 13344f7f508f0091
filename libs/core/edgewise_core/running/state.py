"""A frame's state. A node sees its ancestors' writes, applied in the one fixed order."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeAlias

from edgewise_core.analysis.graph import NodeSet
from edgewise_core.language.reducers import REPLACE, apply_write, reducer_of
from edgewise_core.running.program import Program
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import Path
from edgewise_core.values.schemas import summarise

Write: TypeAlias = tuple[Path, Json]


class State:
    def __init__(self, program: Program, meter: Meter, revision: int, initial: Callable[[str], Json]) -> None:
        """`initial` gives a field before any write, or MISSING."""
        self._program = program
        self._graph = program.flow.graph
        self._meter = meter
        self._revision = revision
        self._initial = initial
        self._writes: dict[str, list[Write]] = {}
        self._writers: dict[str, NodeSet] = defaultdict(int)
        # By field: the writers last combined, and the result. Going on from there keeps a chain linear.
        self._latest: dict[str, tuple[NodeSet, Json]] = {}

    def read(self, name: str, before: str | None) -> Json:
        """A field as a node sees it, or (None) after every write so far. MISSING if it has no value."""
        writers = (
            self._writers[name] if before is None else self._writers[name] & self._graph.ancestors[before]
        )
        applied, value = self._latest.get(name, (0, None))
        if not applied or writers & ((1 << applied.bit_length()) - 1) != applied:
            applied, value = 0, self._initial(name)
        for writer in self._graph.members(writers ^ applied):
            for target, new in self._writes[writer]:
                if target.head == name:
                    value = self._apply(value, target, new)
        if writers != applied:  # concurrent writes that are each allowed may not be so together
            self._check({name: value})
        self._latest[name] = writers, value
        return value

    def write(self, node_id: str, writes: list[Write]) -> None:
        """Records all of a node's writes, or raises NodeFailure and records none."""
        fields: JsonObject = {}
        for target, new in writes:
            held = fields[target.head] if target.head in fields else self.read(target.head, before=node_id)
            fields[target.head] = self._apply(held, target, new)
        self._check(fields)
        self._writes[node_id] = writes
        for name, value in fields.items():
            self._latest[name] = (
                self._writers[name] & self._graph.ancestors[node_id] | self._graph.bit(node_id),
                value,
            )
            self._writers[name] |= self._graph.bit(node_id)

    def after(self, node_id: str, writes: list[Write]) -> "State":
        """The state that a node sees, with these writes made, and without recording them here."""
        tried = State(
            self._program, self._meter, self._revision, lambda name: self.read(name, before=node_id)
        )
        tried.write(node_id, writes)
        return tried

    def all_writes(self) -> list[Write]:
        return [
            write
            for writer in sorted(self._writes, key=self._graph.rank.__getitem__)
            for write in self._writes[writer]
        ]

    def _check(self, fields: JsonObject) -> None:
        if violations := self._program.state_checker.as_of(self._revision).field_violations(fields):
            raise NodeFailure("invalid_state", f"The state breaks its schema: {summarise(violations)}.")

    def _apply(self, held: Json, target: Path, new: Json) -> Json:
        reducer = reducer_of(self._program.state_fields[target.head])
        value = apply_write(
            held, target.parts[1:], new, reducer, is_binary=self._program.is_binary(self._revision)
        )
        if reducer != REPLACE and isinstance(held, list) and isinstance(value, list):
            self._meter.check_extended(value, held)
        else:
            self._meter.check(value)
        return value
