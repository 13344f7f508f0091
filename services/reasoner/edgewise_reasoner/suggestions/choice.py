"""Chooses among the candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from edgewise_core.analysis.graph import Link
from edgewise_reasoner.suggestions.candidate import Candidate, Need
from edgewise_reasoner.suggestions.weighing import Pool

_LIKELY = 0.5
_MOST_ALTERNATIVES = 10
"""Into a node, and as many out of it."""


def alternatives(pool: Pool, first: Sequence[Candidate] = ()) -> list[Candidate]:
    """For one node, best first. They may exclude each other."""
    best: dict[tuple[str, str | None, str], Candidate] = {}
    room = dict.fromkeys((True, False), _MOST_ALTERNATIVES)
    for candidate in (*first, *pool.ranked):
        route, is_way_in = candidate.edge.route, candidate.edge.target == pool.about
        if route in best:
            best[route] = _merged(best[route], candidate)
        elif room[is_way_in]:
            best[route] = candidate
            room[is_way_in] -= 1
    return list(best.values())


def best_ways(pool: Pool, ranked: Sequence[Candidate]) -> list[Candidate]:
    """Of one node's alternatives, the best way in, and the best way out that goes with it and is likely."""
    choice = Choice(pool)
    way_in = next((c for c in ranked if c.edge.target == pool.about), None)
    if way_in:
        choice.take([way_in])
    for way_out in ranked:
        if way_out.edge.source == pool.about and way_out.confidence >= _LIKELY and choice.take([way_out]):
            break
    return choice.edges


def completion(pool: Pool, first: Sequence[Candidate] = ()) -> list[Candidate]:
    """The `first` edges, then the likely ones into other nodes, then whatever the canvas still needs."""
    choice, decided = Choice(pool), set()
    for candidate in first:
        if choice.take([candidate]):
            decided.add(candidate.edge.target)
    if pool.threshold is not None:
        for link in dict.fromkeys(candidate.link for candidate in pool.ranked):
            is_open = link[1] not in decided and not pool.is_by_ports(link[1])
            if is_open and pool.link_chance(link) > pool.threshold:
                choice.take(pool.candidates_for(link))
    return choice.meet_needs()


def completion_from(pool: Pool, preferred: Iterable[Candidate]) -> list[Candidate]:
    """These edges and what is still needed, whatever else history makes likely."""
    choice = Choice(pool)
    for candidate in preferred:
        choice.take([candidate])
    return choice.meet_needs()


class Choice:
    """A set of edges in the making. It closes no cycle, and meets each need once."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._chosen: dict[Link, Candidate] = {}
        self._settled: set[Need] = set()
        self._children = {node_id: list(targets) for node_id, targets in pool.flow.graph.children.items()}
        # A node must come after those that it reads, whether or not an edge says so yet.
        self._order = {node_id: list(targets) for node_id, targets in self._children.items()}
        for source, target in (candidate.link for candidate in pool.ranked if candidate.is_certain):
            self._order[source].append(target)

    @property
    def edges(self) -> list[Candidate]:
        return list(self._chosen.values())

    def take(self, candidates: Sequence[Candidate]) -> bool:
        """One of the candidates for a link: the first whose needs are still unmet, if there is one."""
        link = candidates[0].link
        if link in self._chosen or _leads_to(self._order, *reversed(link)):
            return False

        def staleness(candidate: Candidate) -> tuple[bool, bool]:
            outcome = ("outcome", link[0], candidate.edge.outcome)
            return outcome in self._settled, any(
                ("input", link[1], name) in self._settled for name in candidate.bindings
            )

        candidate = min(candidates, key=staleness)
        unmet = {name: value for name, value in candidate.bindings.items() if self._may_bind(candidate, name)}
        self._add(replace(candidate, bindings=unmet))
        return True

    def meet_needs(self, ranked: Iterable[Candidate] | None = None) -> list[Candidate]:
        """Greedily, from the pool's candidates or from the given ones."""
        if ranked is None:
            ranked = (candidate for candidate in self._pool.ranked if not self._is_excused(candidate))
        for candidate in ranked:
            if not candidate.settles or not self._settled.isdisjoint(candidate.settles):
                continue
            source, target = link = candidate.link
            if link in self._chosen:
                if candidate.edge.outcome == self._chosen[link].edge.outcome:
                    self._add(_merged(self._chosen[link], candidate))
            elif _leads_to(self._children if candidate.is_certain else self._order, target, source):
                continue
            elif not _leads_to(self._children, source, target):
                self._add(candidate)
            elif candidate.is_met_by_any_route:
                self._settled.update(candidate.settles)
        return self.edges

    def _is_excused(self, candidate: Candidate) -> bool:
        """An external node's inputs may come from outside, and the ranker has judged whether they do."""
        is_external = self._pool.flow.nodes[candidate.edge.target].type.kind == "external"
        is_ranked = self._pool.threshold is not None and not self._pool.is_by_ports(candidate.edge.target)
        is_judged = is_ranked and not candidate.is_certain and candidate.link not in self._pool.sole_matches
        return is_judged and (
            is_external or not any(need[0] in ("input", "way in") for need in candidate.settles)
        )

    def _may_bind(self, candidate: Candidate, name: str) -> bool:
        """An edge that is taken for its order must not capture an input that another node has by name."""
        target = self._pool.flow.nodes[candidate.edge.target]
        is_best = candidate.is_met_by_any_route or not self._pool.has_namesake(target, name)
        return is_best and ("input", target.id, name) not in self._settled

    def _add(self, candidate: Candidate) -> None:
        source, target = link = candidate.link
        if link not in self._chosen:
            self._children[source].append(target)
            self._order[source].append(target)
        self._chosen[link] = candidate
        self._settled.update([("way in", target), ("way out", source), ("read", source, target)])
        self._settled.update(("input", target, name) for name in candidate.bindings)
        if candidate.edge.outcome:
            self._settled.add(("outcome", source, candidate.edge.outcome))


def _merged(first: Candidate, second: Candidate) -> Candidate:
    """A value goes to one input, so that two inputs of a type are left for two sources."""
    more = {name: value for name, value in second.bindings.items() if value not in first.bindings.values()}
    return replace(first, bindings=more | first.bindings)


def _leads_to(children: dict[str, list[str]], start: str, goal: str) -> bool:
    seen, pending = {start}, [start]
    while pending and goal not in seen:
        fresh = [child for child in children[pending.pop()] if child not in seen]
        seen.update(fresh)
        pending += fresh
    return goal in seen
