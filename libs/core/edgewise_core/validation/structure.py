"""Rules about the shape of the graph."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

from edgewise_core.canvas import ERROR
from edgewise_core.certainty import Certainty
from edgewise_core.compatibility import incompatibilities
from edgewise_core.diagnostics import Diagnostic, Place
from edgewise_core.flow import Flow

_LEAD_ON = ("entry", "step", "call", "container")
"""The kinds of node that are of no use as the last of a route."""


def entry(flow: Flow) -> Iterator[Diagnostic]:
    chosen = flow.canvas.contract.entry
    if not flow.steps:
        yield Place().error("no_steps", "The canvas has nothing to run.", "Add a node.")
    if chosen is not None and chosen not in flow.entries[None]:
        yield Place(field="contract.entry").error(
            "unknown_entry",
            f"The entry {chosen!r} is not a top-level step of this canvas.",
            "Name another, or none.",
        )
    starts = [step for step in flow.steps_in[None] if step.type.kind == "entry"]
    for extra in starts[1:] if chosen is None else ():
        yield Place(extra.id).error(
            "multiple_starts",
            f"{extra.title} is a second start, beside {starts[0].title}.",
            "Keep one, or choose one as the contract's entry.",
        )


def cycles(flow: Flow) -> Iterator[Diagnostic]:
    for edge in flow.canvas.edges:
        if edge.orders and (edge.source, edge.target) in flow.graph.back_links:
            source, target = flow.nodes[edge.source].title, flow.nodes[edge.target].title
            yield Place.of_edge(edge).error(
                "cycle",
                f"The edge from {source} back to {target} closes a cycle.",
                "Remove an edge of the cycle.",
            )


def reach(flow: Flow) -> Iterator[Diagnostic]:
    has_end = any(step.type.kind == "end" for step in flow.steps)
    for step in flow.steps:
        if step.id not in flow.reachable:
            yield Place(step.id).warning(
                "unreachable_node",
                f"No route leads to {step.title}, so it never runs.",
                "Connect it or remove it.",
            )
        elif (
            has_end and step.type.kind in _LEAD_ON and not (flow.outgoing[step.id] or flow.level_of[step.id])
        ):
            yield Place(step.id).warning(
                "dead_end",
                f"The route stops at {step.title} and reaches no end node.",
                "Add an edge from it.",
            )


def edges(flow: Flow) -> Iterator[Diagnostic]:
    seen = set()
    outcomes = {node.id: {*node.outcomes, ERROR} for node in flow.steps if node.outcomes is not None}
    for edge in (edge for edge in flow.canvas.edges if edge.orders):
        place, source, target = Place.of_edge(edge), flow.nodes[edge.source], flow.nodes[edge.target]
        if "note" in (source.type.kind, target.type.kind):
            yield place.error(
                "edge_at_comment", "A comment never runs, so it has no edges.", "Remove the edge."
            )
        elif source.type.kind in ("end", "exit") and edge.outcome != ERROR:
            yield place.error(
                "edge_after_end",
                f"Nothing can follow the {source.type.kind} {source.title}.",
                "Remove the edge.",
            )
        elif target.type.kind == "entry":
            yield place.error(
                "edge_into_start", f"Nothing can precede the start {target.title}.", "Remove the edge."
            )
        elif edge.outcome and edge.outcome not in outcomes.get(source.id, [edge.outcome]):
            yield place.error(
                "unknown_outcome",
                f"{source.title} has no outcome {edge.outcome!r}.",
                f"Use one of: {', '.join((source.outcomes or ())[:20])}, {ERROR}.",
            )
        if edge.route in seen:
            yield place.warning(
                "duplicate_edge", f"{source.title} leads to {target.title} twice.", "Remove one edge."
            )
        seen.add(edge.route)


def branches(flow: Flow) -> Iterator[Diagnostic]:
    for step in flow.steps:
        named = {edge.outcome for edge in flow.outgoing[step.id]}
        for outcome in step.config.outcomes_needing_edges():
            if not named & {outcome, None}:
                yield Place(step.id).error(
                    "missing_branch",
                    f"{step.title} has no edge for its outcome {outcome!r}.",
                    "Add one, or set may_end if the route may stop here.",
                )


def approvals_that_meet(flow: Flow) -> Iterator[Diagnostic]:
    """By default a join runs if any edge was taken, so one approval would outvote another's rejection."""
    graph, certainty = flow.graph, Certainty(flow)
    approvals = graph.set_of(step.id for step in flow.steps if step.type.refusals)
    for step in flow.steps if approvals.bit_count() > 1 else ():
        behind = [
            (graph.ancestors[parent] | graph.bit(parent)) & approvals for parent in graph.parents[step.id]
        ]
        apart = reduce(or_, behind) & ~reduce(and_, behind) if behind and step.node.join is None else 0
        if any(certainty.beside[approval] & apart for approval in graph.members(apart)):
            yield Place(step.id, "join").error(
                "join_not_stated",
                f"Concurrent approvals meet at {step.title}.",
                'Set its join to "all" to need every one, or "any" to need one.',
            )


def compatibility(flow: Flow) -> Iterator[Diagnostic]:
    for found in incompatibilities(flow):
        yield Place.of_edge(found.edge).error("incompatible_edge", f"{found.reason}.", f"{found.suggestion}.")


RULES = (entry, cycles, reach, edges, branches, approvals_that_meet, compatibility)
