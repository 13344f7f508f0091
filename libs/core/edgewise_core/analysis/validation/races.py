"""Values that would replace each other, as neither node waits for the other."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.expressions import Expression, ValueExpression
from edgewise_core.language.reducers import REPLACE, reducer_of
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.values import schemas
from edgewise_core.values.paths import NotationError, Path
from edgewise_core.values.wire import dump_json

_CODE = "racing_writes"
_MOST_RIVALS = 50


def racing_writes(flow: Flow) -> Iterator[Diagnostic]:
    if not any(step.writes for step in flow.steps):
        return
    fields, readers = schemas.properties(flow.state_schema), _Readers(flow)
    for step in flow.steps:
        for written_as, target, new in step.writes:
            if not target.parts[1:] and reducer_of(fields.get(target.head, {})) != REPLACE:
                continue
            place, builds_on = Place(step.id, f"writes.{written_as}"), _builds_on(step, target)
            flag = _constant(step, target, new)
            for rival, beside in _rivals(flow, step, target):
                if builds_on or (not _sets(rival, target, flag) and readers.follow(target.head, beside)):
                    yield place.error(
                        _CODE,
                        f"{step.title} and {rival.title} write {target}, and neither waits for the other.",
                        "Make them run in turn, or give the field a reducer.",
                    )
                    break
            for container in flow.containers_around(step.id):
                if flow.has_isolated_rounds(container) and readers.are_outside(target.head, container):
                    if builds_on or not _has_one_value(flow, container, target, flag):
                        yield place.error(
                            _CODE,
                            f"The rounds of {flow.nodes[container].title} run independently and each "
                            f"replaces {target}, so all values but one are lost.",
                            'Set its mode to "sequential", or give the field a reducer.',
                        )
                    break


def racing_ends(flow: Flow) -> Iterator[Diagnostic]:
    """A run has one outcome, and one value for each output."""
    ends = [step for step in flow.steps if step.type.kind == "end"]
    all_ends = flow.graph.set_of(end.id for end in ends)
    for end in ends:
        beside = islice(flow.graph.members(all_ends & flow.certainty.beside[end.id]), _MOST_RIVALS)
        clashes: dict[str, Diagnostic] = {}
        for rival in (flow.nodes[each] for each in beside):
            both = f"{end.title} and {rival.title} can both run, and"
            if end.outcomes != rival.outcomes:
                clashes["config.outcome"] = Place(end.id, "config.outcome").error(
                    _CODE, f"{both} have different outcomes.", "Give them one outcome, or let only one run."
                )
            for name in end.node.inputs.keys() & rival.node.inputs.keys():
                if not _are_alike(end.node.inputs[name], rival.node.inputs[name]):
                    clashes[f"inputs.{name}"] = Place(end.id, f"inputs.{name}").error(
                        _CODE,
                        f"{both} both give the output {name!r}.",
                        "Give each its own name, or let only one run.",
                    )
        yield from (clashes[field] for field in sorted(clashes))


class _Readers:
    """Who reads each field of the state."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._nodes: dict[str, NodeSet] = defaultdict(int)
        self._within: dict[str, set[str]] = {}
        for step in flow.steps:
            for place, path in _state_read_by(step):
                around = list(flow.containers_around(step.id))
                self._nodes[path.head] |= flow.graph.set_of((step.id, *around))
                # A container's settings read its rounds.
                within = {step.id, *around} if place == "config" else set(around)
                self._within[path.head] = self._within.get(path.head, within) & within
        fields = schemas.properties(flow.state_schema)
        self._at_the_end = {name for name, field in fields.items() if field.get("scope") == "conversation"}
        for binding in flow.canvas.contract.output_bindings.values():
            with suppress(NotationError):  # another rule reports it
                self._at_the_end |= {path.head for path, _ in binding.reads() if path.root == "state"}

    def follow(self, field: str, pair: tuple[str, str]) -> bool:
        """Whether one can come after both nodes. In a container, the next round may."""
        one, other = (self._flow.graph.onward[each] for each in pair)
        readers = self._nodes[field]
        return field in self._at_the_end or bool(
            readers if self._flow.level_of[pair[0]] else readers & one & other
        )

    def are_outside(self, field: str, container: str) -> bool:
        """A field that only the rounds read is each round's own."""
        return field in self._at_the_end or container not in self._within.get(field, {container})


def _state_read_by(step: TypedNode) -> Iterator[tuple[str, Path]]:
    return ((place, path) for place, (path, _) in step.reads if path.root == "state")


def _builds_on(step: TypedNode, target: Path) -> bool:
    """As `total + 1` does, which is lost if another write began from the same total."""
    return any(target.overlaps(path) for _, path in _state_read_by(step))


def _are_alike(one: Expression, other: Expression) -> bool:
    """Concurrent nodes may see different states, and all else the same."""
    with suppress(NotationError):
        return dump_json(one) == dump_json(other) and all(path.root != "state" for path, _ in one.reads())
    return False


def _constant(step: TypedNode, target: Path, new: Expression) -> bytes | None:
    assignments = step.config.assignments if isinstance(step.config, Assignments) else ()
    own = [each for each in assignments if each.field == target.head]
    last = (own[-1].value if own[-1].operation == "set" else None) if own else new
    return dump_json(last) if isinstance(last, ValueExpression) else None


def _sets(step: TypedNode, target: Path, constant: bytes | None) -> bool:
    """Whether the step leaves that constant there, if it writes there at all."""
    return constant is not None and all(
        other == target and _constant(step, other, new) == constant
        for _, other, new in step.writes
        if other.overlaps(target)
    )


def _has_one_value(flow: Flow, container: str, target: Path, constant: bytes | None) -> bool:
    """A flag that any round may raise, or what the round that exits has found."""
    return any(each.type.kind == "exit" for each in flow.steps_in[container]) or all(
        _sets(each, target, constant) for each in _writers(flow, container, target)
    )


def _writers(flow: Flow, node_id: str, target: Path) -> Iterator[TypedNode]:
    """The node, and those inside it, that write there."""
    if any(target.overlaps(other) for _, other, _ in flow.nodes[node_id].writes):
        yield flow.nodes[node_id]
    for inner in flow.steps_in.get(node_id, ()):
        yield from _writers(flow, inner.id, target)


def _rivals(flow: Flow, step: TypedNode, target: Path) -> Iterator[tuple[TypedNode, tuple[str, str]]]:
    """Each with the two nodes, of one level, that are side by side."""
    for node_id in (step.id, *flow.containers_around(step.id)):
        beside = flow.certainty.state_writers[target.head] & flow.certainty.beside[node_id]
        for other in islice(flow.graph.members(beside), _MOST_RIVALS):
            yield from ((rival, (node_id, other)) for rival in _writers(flow, other, target))
