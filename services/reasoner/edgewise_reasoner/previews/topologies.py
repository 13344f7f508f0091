"""Other ways to complete a canvas, ranked by what their effects have cost in past runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

from edgewise.models.reasoning import EdgeRoute, ReasonOptions, Topology
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import Level
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.nodes.catalog import TypedNode
from edgewise_platform.run_costs import Cost
from edgewise_reasoner.previews.acceptance import accept
from edgewise_reasoner.suggestions.candidate import Candidate
from edgewise_reasoner.suggestions.choice import Choice, completion_from
from edgewise_reasoner.suggestions.weighing import Pool

_MOST_TRIED = 10
_FREE = Cost(0, 0, 0)


def topologies(
    pool: Pool, chosen: list[Candidate], options: ReasonOptions, costs: Mapping[str, Cost]
) -> list[Topology]:
    distinct: dict[frozenset[object], Topology] = {}
    for name, edges in islice(_ways(pool, chosen), _MOST_TRIED):
        if edges and (routes := frozenset(candidate.edge.route for candidate in edges)) not in distinct:
            distinct[routes] = _measured(name, pool.flow, edges, costs)

    def merit(found: Topology) -> tuple[float, ...]:
        figures = (
            (found.seconds, found.tokens) if options.rank_by == "time" else (found.tokens, found.seconds)
        )
        return found.errors, *figures, -found.confidence

    return sorted(distinct.values(), key=merit)[: options.topologies]


def _ways(pool: Pool, chosen: list[Candidate]) -> Iterator[tuple[str, list[Candidate]]]:
    yield "suggested", chosen
    yield "parallel", Choice(pool).meet_needs(pool.by_types_alone)
    yield "sequential", completion_from(pool, _in_a_row(pool, chosen))
    taken = {candidate.edge.route for candidate in chosen}
    for doubted in sorted(chosen, key=lambda candidate: candidate.confidence):
        rivals = (
            c for c in pool.ranked if c.edge.target == doubted.edge.target and c.edge.route not in taken
        )
        if rival := next(rivals, None):
            yield "variant", completion_from(pool, [rival, *(c for c in chosen if c is not doubted)])


def _in_a_row(pool: Pool, chosen: Sequence[Candidate]) -> Iterator[Candidate]:
    """Siblings one after the other, so that a failure spares the later ones."""
    rank = accept(pool.flow, chosen).flow.graph.rank
    last_child: dict[tuple[str, str | None], str] = {}
    for candidate in sorted(chosen, key=lambda candidate: rank[candidate.edge.target]):
        fork, target = candidate.edge.route[:2], candidate.edge.target
        sibling = last_child.get(fork)
        can_wait = sibling and not pool.flow.nodes[sibling].config.outcomes_needing_edges()
        # Only where the target can do with any ancestor: a bundle, say, takes its parents alone.
        if (
            sibling
            and can_wait
            and (candidate.is_met_by_any_route or not candidate.bindings)
            and pool.is_open((sibling, target))
        ):
            yield replace(
                pool.candidates_for((sibling, target))[0],
                bindings=candidate.bindings,
                is_met_by_any_route=True,
            )
        else:
            yield candidate
        last_child[fork] = target


def _measured(name: str, before: Flow, edges: list[Candidate], costs: Mapping[str, Cost]) -> Topology:
    accepted = accept(before, edges)
    flow = accepted.flow
    seconds, tokens = _estimate(flow, None, costs)
    return Topology(
        name=name,
        edges=[EdgeRoute.model_validate(candidate.edge) for candidate in edges],
        operations=accepted.operations,
        confidence=round(fmean(candidate.confidence for candidate in edges), 3),
        seconds=round(seconds, 3),
        tokens=round(tokens, 1),
        unmeasured_nodes=[step.id for step in flow.steps if _may_cost(step) and step.node.type not in costs],
        errors=len(errors_in(validate(flow))),
    )


def _may_cost(step: TypedNode) -> bool:
    return step.is_effect or step.type.kind == "call"


def _estimate(flow: Flow, level: Level, costs: Mapping[str, Cost]) -> tuple[float, float]:
    """Seconds along the slowest route, and expected tokens. A container counts as one round."""
    finished: dict[str, float] = {}
    chances: dict[str, float] = {}
    tokens = 0.0
    for step in flow.steps_in.get(level, ()):
        edges = [edge for edge in flow.incoming[step.id] if edge.source in chances]
        ways = [chances[edge.source] * _share(flow.nodes[edge.source], edge.outcome) for edge in edges]
        chances[step.id] = min(ways) if ways and step.node.join == "all" else min(sum(ways), 1) if ways else 1
        own = (
            _estimate(flow, step.id, costs) if step.id in flow.steps_in else costs.get(step.node.type, _FREE)
        )
        finished[step.id] = max((finished[edge.source] for edge in edges), default=0) + own[0]
        tokens += chances[step.id] * own[1]
    return max(finished.values(), default=0), tokens


def _share(source: TypedNode, outcome: str | None) -> float:
    if outcome is None:
        return 1
    return 1 / len(source.outcomes) if source.outcomes and outcome in source.outcomes else 0
