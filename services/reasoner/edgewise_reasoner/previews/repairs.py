"""Ready batches of edits for what is still wrong. A model is put in only where no mapping will do."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

from edgewise.models.reasoning import Repair
from edgewise_core.analysis.bindings import bundle_of, unbound_inputs
from edgewise_core.analysis.compatibility import Incompatibility, wanted_back
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Edge
from edgewise_core.canvas.ports import Port
from edgewise_core.changes.editing import operations as op
from edgewise_core.language.expressions import (
    ArrayExpression,
    Expression,
    FirstExpression,
    TemplateExpression,
    ValueExpression,
    describe,
    path_to,
)
from edgewise_core.language.templates import Placeholder, write_template
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Path
from edgewise_reasoner.roles import is_nominal
from edgewise_reasoner.suggestions.matching import Field, assemble, fields_of, plain

_TRANSFORMER = "llm-transformer"
_MOST_REPAIRS = 50
_MOST_ANCESTORS = 20
_PRINTABLE = {"integer", "number", "boolean"}


def repairs(flow: Flow, faults: Sequence[Incompatibility]) -> list[Repair]:
    """They do not get in each other's way, so any of them may be applied, in the order given."""
    return list(islice(_Mender(flow).repairs(faults), _MOST_REPAIRS))


class _Mender:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._ids = set(flow.nodes)
        self._with_outputs = flow.graph.set_of(step.id for step in flow.steps if step.ports.outputs)

    def repairs(self, faults: Sequence[Incompatibility]) -> Iterator[Repair]:
        flow = self._flow
        backwards = {found.edge.id for found in faults if self._is_backwards(found)}
        for found in faults:
            if found.edge.id in backwards:
                yield _reversal(flow, found.edge)
            elif found.kind in ("no_outputs", "no_inputs"):
                yield _dependency(flow, found.edge)
        for step in flow.steps:
            edges = flow.incoming[step.id]
            if edges and backwards.isdisjoint(edge.id for edge in (*edges, *flow.outgoing[step.id])):
                yield from self._feeding(step)

    def _is_backwards(self, found: Incompatibility) -> bool:
        """And can be turned round: another route the same way would then make a cycle."""
        graph, edge = self._flow.graph, found.edge
        others = (
            graph.set_of(graph.parents[edge.target]) & graph.onward[edge.source] & ~graph.bit(edge.source)
        )
        return not others and bool(
            wanted_back(edge, self._flow.nodes[edge.source], self._flow.nodes[edge.target])
        )

    def _feeding(self, step: TypedNode) -> Iterator[Repair]:
        if not (unbound := unbound_inputs(step)):
            return
        fields = [field for giver in self._givers_before(step) for field in fields_of(giver)]
        unmapped, used = {}, list(step.node.inputs.values())
        for name, port in unbound.items():
            if expression := next(
                (found for found in _mappings(fields, name, port.json_schema) if found not in used), None
            ):
                used.append(expression)
                yield Repair(
                    kind="mapping",
                    node_id=step.id,
                    input=name,
                    reason=f"The {name} of {step.title} can be {describe(expression)}, which needs no model.",
                    operations=[_binding(step.id, name, expression)],
                )
            elif not is_nominal(port):  # a model can make JSON, but not a video
                unmapped[name] = port
        if unmapped and (given := self._given_to(step)):
            yield self._transformers(step, unmapped, given)

    def _givers_before(self, step: TypedNode) -> list[TypedNode]:
        """The nodes with outputs that are sure to have run, latest first."""
        flow = self._flow
        found: list[TypedNode] = []
        remaining = flow.certainty.ancestors(step.id) & self._with_outputs
        while remaining and len(found) < _MOST_ANCESTORS:
            found.append(flow.nodes[flow.graph.order[remaining.bit_length() - 1]])
            remaining ^= flow.graph.bit(found[-1].id)
        return found

    def _given_to(self, step: TypedNode) -> Expression | None:
        """What the nearest nodes with outputs give. Of parents that may not have run, the first that did."""
        flow, graph = self._flow, self._flow.graph
        certain = flow.certainty.ancestors(step.id)
        givers = [flow.nodes[parent] for parent in graph.parents[step.id] if flow.nodes[parent].ports.outputs]
        if sure := [giver for giver in givers if certain & graph.bit(giver.id)]:
            return bundle_of(sure)
        if givers:
            return FirstExpression(first=[bundle_of([giver]) for giver in givers])
        earlier = self._givers_before(step)[:1]
        return bundle_of(earlier) if earlier else None

    def _transformers(self, step: TypedNode, ports: dict[str, Port], given: Expression) -> Repair:
        """One for each input, in a chain that takes over the node's edges and so runs just when it would."""
        ids = [self._new_id(f"{step.id[:100]}_{name[:100]}") for name in ports]
        operations: list[op.Operation] = []
        for node_id, (name, port) in zip(ids, ports.items(), strict=True):
            instructions = f"Convert the input into the {port.describe(name)}, for the step {step.title}."
            node = op.NewNode(
                id=node_id,
                type=_TRANSFORMER,
                label=f"Make {name} for {step.title}",
                parent=self._flow.level_of[step.id],
                join=step.node.join if node_id == ids[0] else None,
                inputs={
                    "input": given,
                    "schema": ValueExpression(value=port.json_schema),
                    "instructions": ValueExpression(value=instructions),
                },
            )
            operations += [
                op.AddNode(op="add_node", node=node),
                _binding(step.id, name, path_to("nodes", node_id, "output")),
            ]
        operations += [
            op.UpdateEdge(op="update_edge", id=str(edge.id), set={"target": ids[0]})
            for edge in self._flow.incoming[step.id]
        ]
        operations += [
            op.AddEdge(op="add_edge", edge=Edge(source=a, target=b))
            for a, b in zip(ids, [*ids[1:], step.id], strict=True)
        ]
        return Repair(
            kind="transformer",
            node_id=step.id,
            input=next(iter(ports)),
            reason=f"No mapping gives the {', '.join(ports)} of {step.title}, so a model must make it.",
            operations=operations,
        )

    def _new_id(self, stem: str) -> str:
        stem = "".join(filter(str.isprintable, stem))
        node_id = next(
            found
            for number in count(1)
            if (found := stem if number == 1 else f"{stem}_{number}") not in self._ids
        )
        self._ids.add(node_id)
        return node_id


def _mappings(fields: list[Field], name: str, wanted: JsonObject) -> Iterator[Expression]:
    """Best first: by name, by assembling, by type, and then by a conversion that loses nothing."""
    named = [field for field in fields if plain(field.path[-1]) == plain(name)]
    yield from (field.expression for field in named if field.suits(wanted))
    yield from _conversions(named, wanted)
    if parts := assemble(fields, wanted):
        yield parts
    # An object that declares no fields is not known to have the required ones.
    typed = [
        field
        for field in fields
        if field.schema and schemas.required(wanted) <= schemas.required(field.schema)
    ]
    yield from (field.expression for field in typed if field.suits(wanted))
    yield from _conversions(typed, wanted)
    yield from (field.expression for field in fields if not field.schema)


def _conversions(fields: list[Field], wanted: JsonObject) -> Iterator[Expression]:
    types = schemas.json_types(wanted)
    is_any_text = "string" in types and wanted.keys().isdisjoint({"enum", "format", "pattern", "const"})
    for field in fields:
        if "array" in types and schemas.items(wanted) and field.suits(schemas.items(wanted)):
            yield ArrayExpression(array=[field.expression])
        elif is_any_text and set() < schemas.json_types(field.schema) <= _PRINTABLE:
            yield TemplateExpression(
                template=write_template([Placeholder(Path.of("nodes", field.node_id, *field.path))])
            )


def _binding(node_id: str, name: str, expression: Expression) -> op.SetInput:
    return op.SetInput(op="set_input", node_id=node_id, name=name, expression=expression)


def _reversal(flow: Flow, edge: Edge) -> Repair:
    source, target = flow.nodes[edge.source].title, flow.nodes[edge.target].title
    return Repair(
        kind="reversal",
        node_id=edge.source,
        reason=f"{source} needs what {target} gives, so it must come after it.",
        operations=[
            op.RemoveEdge(op="remove_edge", id=str(edge.id)),
            op.AddEdge(op="add_edge", edge=Edge(source=edge.target, target=edge.source)),
        ],
    )


def _dependency(flow: Flow, edge: Edge) -> Repair:
    source, target = flow.nodes[edge.source].title, flow.nodes[edge.target].title
    return Repair(
        kind="dependency",
        node_id=edge.target,
        reason=f"No data can pass from {source} to {target}, but the edge can still set their order.",
        operations=[op.UpdateEdge(op="update_edge", id=str(edge.id), set={"relation_type": "dependency"})],
    )
