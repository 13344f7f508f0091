"""Rules about the nodes where routes meet."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

from edgewise_core.analysis.certainty import Certainty
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Edge
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.nodes.catalog import TypedNode

_STATE_THE_JOIN = 'Set its join to "all" to need every edge, or to "any" if one is enough.'


def _joins(flow: Flow, join: str | None) -> list[TypedNode]:
    return [step for step in flow.steps if step.node.join == join and flow.live_incoming[step.id][1:]]


def unstated_joins(flow: Flow) -> Iterator[Diagnostic]:
    """By default a join runs if any edge was taken, so one route can outvote another's condition."""
    certainty = flow.certainty
    approvals = flow.graph.set_of(step.id for step in flow.steps if step.type.refusals)
    for step in _joins(flow, None):
        graph, place = flow.graph, Place(step.id, "join")
        behind = [
            (graph.ancestors[parent] | graph.bit(parent)) & approvals for parent in graph.parents[step.id]
        ]
        apart = reduce(or_, behind) & ~reduce(and_, behind)
        if any(certainty.beside[approval] & apart for approval in graph.members(apart)):
            yield place.error(
                "join_not_stated",
                f"Several approvals lead to {step.title}, and it does not say whether it needs them all.",
                _STATE_THE_JOIN,
            )
        elif edge := _bypassed(flow, certainty, step):
            message = (
                f"{step.title} runs even when the route through {flow.nodes[edge.source].title} is not taken."
            )
            yield place.warning("branch_bypassed", message, _STATE_THE_JOIN)


def _bypassed(flow: Flow, certainty: Certainty, step: TypedNode) -> Edge | None:
    """An edge that is not always taken, beside a concurrent one that lets the node run all the same."""
    edges = flow.live_incoming[step.id]
    sources, sure = flow.graph.set_of(edge.source for edge in edges), certainty.ancestors(step.id)
    for edge in edges:
        is_branch = edge.outcome is not None and flow.nodes[edge.source].outcomes != (edge.outcome,)
        is_doubtful = is_branch or not sure & flow.graph.bit(edge.source)
        if is_doubtful and certainty.beside[edge.source] & sources & sure:
            return edge
    return None


def impossible_joins(flow: Flow) -> Iterator[Diagnostic]:
    graph, certainty = flow.graph, flow.certainty
    for step in _joins(flow, "all"):
        edges = flow.incoming[step.id]
        named = {(edge.source, edge.outcome) for edge in edges if edge.outcome}
        sources = graph.set_of(edge.source for edge in edges)
        if len(named) > len({source for source, _ in named}) or any(
            sources & ~(certainty.beside[source] | graph.ancestors[source] | graph.onward[source])
            for source in graph.parents[step.id]
        ):
            yield Place(step.id, "join").warning(
                "join_never_met",
                f"{step.title} waits for all its edges, but some are on branches that never both run.",
                'Set its join to "any", or merge those branches first.',
            )


RULES = (unstated_joins, impossible_joins)
