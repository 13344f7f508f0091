"""A run's state. A node sees its ancestors' writes, applied in the one fixed order."""

from collections import defaultdict

from edgewise_core.graph import NodeSet
from edgewise_core.paths import MISSING, Path
from edgewise_core.reducers import apply_write, reducer_of
from edgewise_core.running.gauge import Gauge
from edgewise_core.running.program import Program
from edgewise_core.schemas import summarise
from edgewise_core.values import Json, JsonObject, NodeFailure


class State:
    def __init__(self, program: Program, gauge: Gauge) -> None:
        self._program = program
        self._graph = program.flow.graph
        self._gauge = gauge
        self._writes: dict[str, list[tuple[Path, Json]]] = {}
        self._writers: dict[str, NodeSet] = defaultdict(int)
        # By field: the writers last combined, and the result. Going on from there keeps a chain linear.
        self._latest: dict[str, tuple[NodeSet, Json]] = {}

    def read(self, name: str, seen: NodeSet) -> Json:
        """A field after the writes of the nodes in `seen`, or MISSING."""
        writers = self._writers[name] & seen
        applied, value = self._latest.get(name, (0, MISSING))
        if not applied or writers & ((1 << applied.bit_length()) - 1) != applied:
            applied, value = 0, self._program.state_fields.get(name, {}).get("default", MISSING)
        for writer in self._graph.members(writers ^ applied):
            for target, new in self._writes[writer]:
                if target.head == name:
                    value = self._apply(value, target, new)
        self._latest[name] = writers, value
        return value

    def write(self, node_id: str, writes: list[tuple[Path, Json]]) -> None:
        """Records all of a node's writes, or raises NodeFailure and records none."""
        seen = self._graph.ancestors[node_id]
        fields: JsonObject = {}
        for target, new in writes:
            held = fields[target.head] if target.head in fields else self.read(target.head, seen)
            fields[target.head] = self._apply(held, target, new)
        if violations := self._program.state_checker.violations(fields):
            raise NodeFailure("invalid_state", f"A write breaks the state's schema: {summarise(violations)}.")
        self._writes[node_id] = writes
        for name, value in fields.items():
            self._latest[name] = self._writers[name] & seen | self._graph.bit(node_id), value
            self._writers[name] |= self._graph.bit(node_id)

    def _apply(self, held: Json, target: Path, new: Json) -> Json:
        value = apply_write(held, target.parts[1:], new, reducer_of(self._program.state_fields[target.head]))
        self._gauge.check(value)
        return value
