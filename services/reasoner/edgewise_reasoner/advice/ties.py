"""The language model's usual say: it words the ranker's edges, and chooses between those that are level."""

from collections.abc import Sequence
from dataclasses import replace

from edgewise_reasoner.suggestions.candidate import Candidate
from edgewise_reasoner.suggestions.choice import alternatives, completion
from edgewise_reasoner.suggestions.weighing import Pool

_NEARLY = 0.9
_SURE = 0.7
"""From here `auto_reason` adds an edge by default, and the model changes none of those."""


def with_ties_broken(pool: Pool, chosen: Sequence[Candidate], picks: Sequence[Candidate]) -> list[Candidate]:
    by_route = {pick.edge.route: pick for pick in picks}
    drawn = {each.edge.route for each in chosen}
    kept, winners = list(chosen), []
    for pick in picks:
        ways_in = [each for each in kept if each.edge.target == pick.edge.target]
        rivals = ways_in[:1] if pool.about else [] if pick.edge.route in drawn else ways_in
        for rival in rivals:
            if rival.edge.route not in by_route and _are_level(pool, pick, rival):
                winners.append(pick)
                kept = kept if pool.about else [each for each in kept if each is not rival]
                break
    if winners:
        outcomes = {pick.edge.route[:2] for pick in winners if pick.edge.outcome}
        sure = [each for each in kept if each.confidence >= _SURE]
        rest = [each for each in kept if each.confidence < _SURE and each.edge.route[:2] not in outcomes]
        kept = (
            alternatives(pool, [*sure, *winners])
            if pool.about
            else completion(pool, [*sure, *winners, *rest])
        )
    return [replace(each, label=by_route.get(each.edge.route, each).label) for each in kept]


def _are_level(pool: Pool, pick: Candidate, rival: Candidate) -> bool:
    """By the ranker's own confidence, which is none for an edge that only the model speaks for."""
    own = max(
        each.confidence for each in pool.candidates_for(pick.link) if each.edge.route == pick.edge.route
    )
    return not rival.is_certain and max(own, rival.confidence) < _SURE and own > _NEARLY * rival.confidence
