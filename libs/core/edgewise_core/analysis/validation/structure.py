"""Rules about the shape of the graph."""

from collections import defaultdict
from collections.abc import Iterator

from edgewise_core.analysis.certainty import Certainty
from edgewise_core.analysis.compatibility import incompatibilities
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.nodes.catalog import TypedNode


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
    for step in flow.steps:
        if step.id not in flow.reachable:
            message = f"No route leads to {step.title}, so it never runs."
            yield Place(step.id).warning("unreachable_node", message, "Connect it or remove it.")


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


def ways_out(flow: Flow) -> Iterator[Diagnostic]:
    # Edges that are themselves at fault count here, so that one mistake is reported once.
    named: dict[str, set[str | None]] = defaultdict(set)
    for edge in flow.canvas.edges:
        named[edge.source] |= {edge.outcome} if edge.orders else set()
    certainty = flow.certainty
    has_end = any(step.type.kind == "end" for step in flow.steps)
    for step in (step for step in flow.steps if None not in named[step.id]):
        for outcome in step.config.outcomes_needing_edges():
            if outcome not in named[step.id]:
                yield Place(step.id).error(
                    "missing_branch",
                    f"{step.title} has no edge for its outcome {outcome!r}.",
                    "Add one, or turn on May end (may_end) if the route may stop here.",
                )
        if has_end and (loose := _unplanned_stop(flow, certainty, step, named[step.id])):
            message = f"After {loose!r} the route stops at {step.title}, and reaches no end node."
            yield Place(step.id).warning("dead_end", message, "Add an edge from it.")


def _unplanned_stop(flow: Flow, certainty: Certainty, step: TypedNode, named: set[str | None]) -> str | None:
    """An outcome that leads nowhere, unless the author evidently means the route to stop."""
    if step.id not in flow.reachable or flow.level_of[step.id] or step.type.kind == "end":
        return None
    if step.config.outcomes_needing_edges():
        return None
    is_sink = step.type.kind in ("activity", "answer") and not named
    may_end = step.type.kind == "step" and step.type.fixed_outcomes is None and not step.is_effect
    # A run that reaches no end has the outcome ok.
    if (is_sink or may_end) and (OK in flow.canvas.contract.outcomes or certainty.beside[step.id]):
        return None
    loose = (o for o in step.outcomes or () if o not in named and not flow.is_refusal(step.id, o))
    return next(loose, None)


def compatibility(flow: Flow) -> Iterator[Diagnostic]:
    for found in incompatibilities(flow):
        yield Place.of_edge(found.edge).error("incompatible_edge", f"{found.reason}.", f"{found.suggestion}.")


RULES = (entry, cycles, reach, edges, ways_out, compatibility)
