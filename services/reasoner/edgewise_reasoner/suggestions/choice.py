"""Chooses among the candidates."""

from collections.abc import Iterable
from dataclasses import replace

from edgewise_core.flow import Flow
from edgewise_core.graph import Link
from edgewise_reasoner.suggestions.candidates import Candidate, Candidates

_WORTH_SUGGESTING = 0.5
_MOST_ALTERNATIVES = 20


def alternatives(flow: Flow, node_id: str) -> list[Candidate]:
    """For one node, best first. They may exclude each other."""
    best: dict[tuple[str, str | None, str], Candidate] = {}
    for candidate in _ranked(flow, Candidates(flow, about=node_id)):
        first = best.setdefault(candidate.edge.route, candidate)
        best[candidate.edge.route] = replace(first, bindings=candidate.bindings | first.bindings)
    return list(best.values())[:_MOST_ALTERNATIVES]


def completion(flow: Flow) -> list[Candidate]:
    """Greedily, strongest first: each need is met once, and no edge closes a cycle or repeats a route."""
    children = {node_id: list(targets) for node_id, targets in flow.graph.children.items()}
    chosen: dict[Link, Candidate] = {}
    settled: set[tuple[str, ...]] = set()
    for candidate in _ranked(flow, Candidates(flow)):
        if candidate.confidence < _WORTH_SUGGESTING or not settled.isdisjoint(candidate.settles):
            continue
        source, target = link = candidate.edge.source, candidate.edge.target
        if link in chosen:
            chosen[link] = replace(chosen[link], bindings=candidate.bindings | chosen[link].bindings)
        elif _leads_to(children, target, source):
            continue
        elif not _leads_to(children, source, target):
            chosen[link] = candidate
            children[source].append(target)
        elif not candidate.is_met_by_any_route:
            continue
        settled.update(candidate.settles, [("way in", target), ("way out", source)])
        settled.update(("input", target, name) for name in candidate.bindings)
    return list(chosen.values())


def _ranked(flow: Flow, candidates: Iterable[Candidate]) -> list[Candidate]:
    rank = flow.graph.rank
    return sorted(candidates, key=lambda c: (-c.confidence, rank[c.edge.target], -rank[c.edge.source]))


def _leads_to(children: dict[str, list[str]], start: str, goal: str) -> bool:
    seen, todo = {start}, [start]
    while todo and goal not in seen:
        fresh = [child for child in children[todo.pop()] if child not in seen]
        seen.update(fresh)
        todo += fresh
    return goal in seen
