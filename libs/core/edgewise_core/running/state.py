"""A frame's state. A node sees its ancestors' writes, applied in the one fixed order."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import TypeAlias

from edgewise_core.analysis.graph import NodeSet
from edgewise_core.language.reducers import REPLACE, addition, apply_write, reducer_of
from edgewise_core.running.field_value import FieldValue
from edgewise_core.running.program import Program
from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import Path
from edgewise_core.values.schemas import summarise
from edgewise_core.values.yielding import giving_way

Write: TypeAlias = tuple[Path, Json]

_WRITES_AT_A_TIME = 16


class State:
    def __init__(self, program: Program, meter: Meter, revision: int, initial: Callable[[str], Json]) -> None:
        """`initial` gives a field before any write, or MISSING. It may give a FieldValue."""
        self._program = program
        self._graph = program.flow.graph
        self._meter = meter
        self._revision = revision
        self._initial = initial
        self._writes: dict[str, list[Write]] = {}
        self._writers: dict[str, NodeSet] = defaultdict(int)
        # By field: the writers last combined, and the result. Going on from there keeps a chain linear.
        self._latest: dict[str, tuple[NodeSet, FieldValue]] = {}

    def read(self, name: str, before: str | None) -> Json:
        """A field as a node sees it, or (None) after every write so far. MISSING if it has no value."""
        return self.held(name, before).whole(self._meter)

    def held(self, name: str, before: str | None) -> FieldValue:
        writers = (
            self._writers[name] if before is None else self._writers[name] & self._graph.ancestors[before]
        )
        applied, value = self._latest.get(name, (0, None))
        if not (value and applied) or writers & ((1 << applied.bit_length()) - 1) != applied:
            initial = self._initial(name)
            applied, value = 0, initial if isinstance(initial, FieldValue) else FieldValue(initial)
        for writer in self._graph.members(writers ^ applied):
            for target, new in giving_way(self._writes[writer], _WRITES_AT_A_TIME):
                if target.head == name:
                    value = self._apply(value, target, new)
        if writers != applied:  # concurrent writes that are each allowed may not be so together
            self._check({name: value})
        self._latest[name] = writers, value
        return value

    def write(self, node_id: str, writes: list[Write], extended: Collection[str] = ()) -> None:
        """Records all of a node's writes, or raises NodeFailure and records none.

        A list that it writes to one of the `extended` fields begins with the list that the field holds.
        """
        fields: dict[str, FieldValue] = {}
        for target, new in giving_way(writes, _WRITES_AT_A_TIME):
            held = fields.get(name := target.head) or self.held(name, before=node_id)
            if name in extended and held.kind is list and self._reducer(name) == REPLACE:
                added = new[held.length :]
                fields[name] = self._judged(name, held, added, held.plus(added, self._meter, new))
            else:
                fields[name] = self._apply(held, target, new)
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
            self._program, self._meter, self._revision, lambda name: self.held(name, before=node_id)
        )
        tried.write(node_id, writes)
        return tried

    def all_writes(self) -> list[Write]:
        return [
            write
            for writer in sorted(self._writes, key=self._graph.rank.__getitem__)
            for write in self._writes[writer]
        ]

    def reducer_at(self, target: Path) -> str:
        """A write to a path inside a field replaces that part."""
        return REPLACE if target.parts[1:] else self._reducer(target.head)

    def _check(self, fields: dict[str, FieldValue]) -> None:
        checker = self._program.state_checker.as_of(self._revision)
        # A schema may tie fields together, and then it judges none of them by parts.
        doubted = {
            name: value.whole(self._meter)
            for name, value in fields.items()
            if not (value.is_valid and checker.judges_by_parts(name, value.length))
        }
        if doubted and (violations := checker.field_violations(doubted)):
            raise NodeFailure("invalid_state", f"The state breaks its schema: {summarise(violations)}.")
        for value in fields.values():
            value.is_valid = True

    def _reducer(self, name: str) -> str:
        return reducer_of(self._program.state_fields[name])

    def _apply(self, held: FieldValue, target: Path, new: Json) -> FieldValue:
        name, inner, reducer = target.head, target.parts[1:], self._reducer(target.head)
        if inner or (added := addition(held.kind, new, reducer)) is None:
            is_binary = self._program.is_binary(self._revision)
            value = apply_write(held.whole(self._meter), inner, new, reducer, is_binary=is_binary)
            self._meter.check(value)
            return FieldValue(value)
        if reducer == "set_union":
            grown, added = held.united(added, self._meter)
        else:
            grown = held.plus(added, self._meter)
        return self._judged(name, held, added, grown)

    def _judged(self, name: str, held: FieldValue, added: Json, grown: FieldValue) -> FieldValue:
        """Spares `_check` the whole of a value whose parts are known to fit."""
        checker = self._program.state_checker.as_of(self._revision)
        if checker.judges_by_parts(name, grown.length):
            if held.is_valid is None:
                held.is_valid = not checker.field_violations({name: held.whole(self._meter)})
            grown.is_valid = held.is_valid and not checker.field_violations({name: added})
        return grown
