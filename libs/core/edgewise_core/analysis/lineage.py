"""Where data goes in one workflow: between its fields and its nodes, and into and out of those that it calls.

A place is a field's path, or `nodes.` and a node's id. All that a node reads may be in all that it gives.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expressions import Expression
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import NotationError, Path

NODE = "nodes."
INTO, OUT_OF = "into", "out_of"
_DEEPEST = 4
_MOST_FIELDS = 2000
_LONGEST_PATH = 500


class DataFlow(NamedTuple):
    source: str
    target: str
    relation_type: str | None = None
    """`INTO` if the target is the callee's, and `OUT_OF` if the source is."""
    callee: str | None = None


class Store(NamedTuple):
    """A node puts what it reads into the state or the output."""

    node_id: str
    sources: set[str]
    targets: set[str]


def fields_of(flow: Flow) -> dict[Path, JsonObject]:
    roots = {"input": flow.input_schema, "state": flow.state_schema, "output": flow.output_schema}
    declared = (each for root, schema in roots.items() for each in _inside(Path.of(root), schema))
    fields = dict(islice(declared, _MOST_FIELDS))
    given = (name for node in flow.steps if node.type.kind == "end" for name in node.node.inputs)
    for name in (*flow.canvas.contract.output_bindings, *given):
        fields.setdefault(Path.of("output", name), {})
    for node in flow.steps:  # a contract need not declare what is read or written
        for path in (*(read.path for _, read in node.reads), *(path for _, path, _ in node.writes)):
            if path.root in ("input", "state") and path.parts:
                fields.setdefault(Path(path.root, path.parts[:1]), {})
    return {path: schema for path, schema in fields.items() if len(str(path)) <= _LONGEST_PATH}


def _inside(at: Path, schema: JsonObject) -> Iterator[tuple[Path, JsonObject]]:
    for name, inner in schemas.properties(schema).items() if len(at.parts) < _DEEPEST else ():
        path = Path(at.root, (*at.parts, name))
        yield path, inner
        yield from _inside(path, inner)


class _Places:
    def __init__(self, fields: Collection[Path]) -> None:
        self._under: dict[tuple[object, ...], list[Path]] = defaultdict(list)
        for field in fields:
            self._under[field.root,].append(field)
            self._under[field.root, field.parts[0]].append(field)

    def at(self, paths: Iterable[Path]) -> set[str]:
        """For a field, also those that it lies in and those that lie in it."""
        found = set()
        for path in paths:
            if path.root == "nodes":
                found.add(NODE + path.head)
            for field in self._under.get((path.root, *path.parts[:1]), ()):
                if all(one == other for one, other in zip(field.parts, path.parts, strict=False)):
                    found.add(str(field))
        return found

    def read_by(self, expression: Expression) -> set[str]:
        with suppress(NotationError):  # validation reports it
            return self.at(read.path for read in expression.reads())
        return set()


def flows_in(flow: Flow, fields: Collection[Path]) -> Iterator[DataFlow]:
    places = _Places(fields)
    for node in flow.steps:
        here = NODE + node.id
        read = places.at(read.path for place, read in node.reads if not place.startswith("writes."))
        yield from (DataFlow(source, here) for source in read - {here})
        if (container := flow.level_of[node.id]) and any(
            read.path.root == "context" for _, read in node.reads
        ):
            yield DataFlow(NODE + container, here)  # the item of a round
        for _, path, expression in node.writes:
            yield from _joined(places.read_by(expression), places.at([path]))
        for name, expression in node.node.inputs.items() if node.type.kind == "end" else ():
            yield from _joined(places.read_by(expression), places.at([Path.of("output", name)]))
        if node.type.kind == "end":  # an output also tells which way the run went
            earlier = flow.graph.members(flow.ancestors(node.id))
            forks = {NODE + each for each in earlier if len(flow.nodes[each].outcomes or ()) > 1}
            yield from _joined(forks, places.at(Path.of("output", name) for name in node.node.inputs))
        yield from _through_a_call(node, places)
    for name, expression in flow.canvas.contract.output_bindings.items():
        yield from _joined(places.read_by(expression), places.at([Path.of("output", name)]))


def stores_in(flow: Flow, fields: Collection[Path]) -> Iterator[Store]:
    """`flows_in` leads past these nodes, since one field that they store does not depend on another."""
    places = _Places(fields)
    for node in flow.steps:
        outputs = node.node.inputs.items() if node.type.kind == "end" else ()
        given = ((Path.of("output", name), expression) for name, expression in outputs)
        for path, expression in (*given, *(write[1:] for write in node.writes)):
            yield Store(node.id, places.read_by(expression), places.at([path]))


def _through_a_call(node: TypedNode, places: _Places) -> Iterator[DataFlow]:
    if isinstance(node.config, Call):
        callee = node.config.workflow_id
        for name, expression in node.node.inputs.items():
            port = str(Path.of("input", name))[:_LONGEST_PATH]
            yield from (DataFlow(source, port, INTO, callee) for source in places.read_by(expression))
        for name in node.ports.outputs:
            yield DataFlow(str(Path.of("output", name))[:_LONGEST_PATH], NODE + node.id, OUT_OF, callee)


def _joined(sources: set[str], targets: set[str]) -> Iterator[DataFlow]:
    return (DataFlow(source, target) for source in sources for target in targets if source != target)
