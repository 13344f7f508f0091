"""Writes that replace each other, as neither waits for the other. It is an error where that loses a value."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.expressions import Expression, ValueExpression
from edgewise_core.language.reducers import REPLACE, reducer_of
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.values import schemas
from edgewise_core.values.paths import NotationError, Path

_CODE = "racing_writes"
_MOST_RIVALS = 50


def racing_writes(flow: Flow) -> Iterator[Diagnostic]:
    fields, read_within = schemas.properties(flow.state_schema), _read_within(flow)
    for step in flow.steps:
        for written_as, target, new in step.writes:
            if not target.parts[1:] and reducer_of(fields.get(target.head, {})) != REPLACE:
                continue
            place = Place(step.id, f"writes.{written_as}")
            isolated = [each for each in flow.containers_around(step.id) if flow.has_isolated_rounds(each)]
            # A field that only the rounds read is each round's own.
            shared = [each for each in isolated if each not in read_within.get(target.head, isolated)]
            if rival := _rival(flow, step, target):
                yield (place.error if _builds_on(step, target) else place.warning)(
                    _CODE,
                    f"{step.title} and {rival.title} write {target}, and neither waits for the other.",
                    "Make them run in turn, or give the field a reducer.",
                )
            if shared:
                is_lost = _builds_on(step, target) or not _has_one_value(flow, step, target, new, shared[0])
                yield (place.error if is_lost else place.warning)(
                    _CODE,
                    f"Each round of {flow.nodes[shared[0]].title} replaces {target}, and sees no other's.",
                    'Set its mode to "sequential", or give the field a reducer.',
                )


def _read_within(flow: Flow) -> dict[str, set[str]]:
    """By field of the state, the containers outside which nothing reads it."""
    readers: dict[str, list[set[str]]] = defaultdict(list)
    for step in flow.steps:
        for place, path in _state_read_by(step):
            own = {step.id} if place == "config" else set()  # a container's settings read its rounds
            readers[path.head].append(own.union(flow.containers_around(step.id)))
    for binding in flow.canvas.contract.output_bindings.values():
        with suppress(NotationError):  # another rule reports it
            for path in (path for path, _ in binding.reads() if path.root == "state"):
                readers[path.head].append(set())
    for name, field in schemas.properties(flow.state_schema).items():
        if field.get("scope") == "conversation":
            readers[name].append(set())
    return {name: set.intersection(*around) for name, around in readers.items()}


def _state_read_by(step: TypedNode) -> Iterator[tuple[str, Path]]:
    return ((place, path) for place, (path, _) in step.reads if path.root == "state")


def _builds_on(step: TypedNode, target: Path) -> bool:
    """As `total + 1` does, which is lost if another write began from the same total."""
    return any(target.overlaps(path) for _, path in _state_read_by(step))


def _has_one_value(flow: Flow, step: TypedNode, target: Path, new: Expression, container: str) -> bool:
    """A flag that any round may raise, or what the round that exits has found."""
    if any(each.type.kind == "exit" for each in flow.steps_in[container]):
        return True
    assignments = step.config.assignments if isinstance(step.config, Assignments) else ()
    values = [each.value for each in assignments if each.field == target.head] or [new]
    return all(isinstance(value, ValueExpression) for value in values)


def _rival(flow: Flow, step: TypedNode, target: Path) -> TypedNode | None:
    for node_id in (step.id, *flow.containers_around(step.id)):
        writers = flow.certainty.state_writers[target.head] & flow.certainty.beside[node_id]
        for rival in (flow.nodes[other] for other in islice(flow.graph.members(writers), _MOST_RIVALS)):
            if rival.type.kind == "container" or any(target.overlaps(other) for _, other, _ in rival.writes):
                return rival
    return None
