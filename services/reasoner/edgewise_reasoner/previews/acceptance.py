"""A canvas with some suggestions accepted."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgewise_core.analysis.completion import complete_with
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Edge
from edgewise_core.canvas.marks import INPUTS
from edgewise_core.changes.editing.operations import AddEdge, Operation, SetInput
from edgewise_reasoner.suggestions.candidate import Candidate


@dataclass(frozen=True, slots=True)
class Accepted:
    flow: Flow
    operations: list[Operation]
    """The edits that lead to it."""


def accept(flow: Flow, chosen: Sequence[Candidate]) -> Accepted:
    if not chosen:
        return Accepted(flow, [])
    additions = [(_worded(candidate), candidate.bindings) for candidate in chosen]
    after = Flow(complete_with(flow.canvas, flow.catalog, additions), flow.catalog)
    operations: list[Operation] = [AddEdge(op="add_edge", edge=edge) for edge, _ in additions]
    for node in after.canvas.nodes:
        operations += [
            SetInput(op="set_input", node_id=node.id, name=name, expression=expression)
            for name, expression in node.inputs.items()
            if name not in flow.nodes[node.id].node.inputs and INPUTS + name not in (node.derived or {})
        ]
    return Accepted(after, operations)


def drawing(flow: Flow, chosen: Sequence[Candidate]) -> list[Operation]:
    """As `accept`'s, but quicker: it states every binding but a bundle, even where a save would derive it."""
    operations: list[Operation] = [AddEdge(op="add_edge", edge=_worded(candidate)) for candidate in chosen]
    return operations + [
        SetInput(op="set_input", node_id=candidate.edge.target, name=name, expression=expression)
        for candidate in chosen
        for name, expression in candidate.bindings.items()
        if not flow.nodes[candidate.edge.target].ports.inputs[name].bundle or candidate.is_met_by_any_route
    ]


def _worded(candidate: Candidate) -> Edge:
    return (
        candidate.edge.model_copy(update={"relation_label": candidate.label})
        if candidate.label
        else candidate.edge
    )
