"""Edges along which the data that is needed cannot flow."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from edgewise_core.bindings import Binder, unbound_inputs
from edgewise_core.canvas import Edge
from edgewise_core.catalog import TypedNode
from edgewise_core.flow import Flow
from edgewise_core.ports import Port


@dataclass(frozen=True, slots=True)
class Incompatibility:
    edge: Edge
    kind: Literal["no_outputs", "type_mismatch"]
    reason: str
    suggestion: str
    source_gives: str
    target_needs: str


def incompatibilities(flow: Flow) -> Iterator[Incompatibility]:
    binder = Binder(flow)
    for target in flow.steps:
        unfed = {
            name: port
            for name, port in unbound_inputs(target).items()
            if not flow.ancestors(target.id) & binder.providers(port)
            and not binder.bind(target.id, name, port)
        }
        for edge in flow.incoming[target.id]:
            if found := _examine(edge, flow.nodes[edge.source], target, unfed):
                yield found


def _examine(
    edge: Edge, source: TypedNode, target: TypedNode, unfed: dict[str, Port]
) -> Incompatibility | None:
    if edge.relation_type == "dependency" and "relation_type" not in (edge.derived or {}):
        return None
    gives, needs = _listing(source.ports.outputs), _listing(unfed or target.ports.inputs)
    # An edge that names an outcome is there to route, as after an approval or a failure.
    if source.type.kind == "activity" and not source.ports.outputs and edge.outcome is None:
        reason = f"{source.title} produces no outputs"
        suggestion = "Make it the last step, or mark the edge as a dependency if only the order matters"
        return Incompatibility(edge, "no_outputs", reason, suggestion, gives, needs)
    if unfed:
        reason = f"{target.title} needs {needs}, and nothing before it gives a value of that type"
        suggestion = "Bind the input, or add a transformer that produces it"
        return Incompatibility(edge, "type_mismatch", reason, suggestion, gives, needs)
    return None


def _listing(ports: dict[str, Port]) -> str:
    return ", ".join(f"{name} ({port.type_name})" for name, port in ports.items()) or "nothing"
