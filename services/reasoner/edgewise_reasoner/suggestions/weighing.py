"""Joins the canvas's own reasons with the ranker's and the tenant's feedback."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from edgewise_core.analysis.bindings import unbound_inputs
from edgewise_core.analysis.graph import Link
from edgewise_core.analysis.relations import DIRECT_CONFIDENCE
from edgewise_core.canvas import Edge
from edgewise_core.nodes.catalog import TypedNode
from edgewise_reasoner.learning.verdicts import Verdicts
from edgewise_reasoner.suggestions.affinity import portions
from edgewise_reasoner.suggestions.candidate import Candidate, best_first
from edgewise_reasoner.suggestions.candidates import FOR_A_PERSON, Candidates
from edgewise_reasoner.suggestions.experience import Experience

_PERFECT = 0.9
_BY_NAME_ALONE = 0.5
"""How often the one output with an input's name and type comes from its parent, in Dify's workflows."""
_LIKELY_BY_COUNTS = 0.3


class Pool:
    """All the candidates for one request, each with its confidence."""

    def __init__(self, typed: Candidates, experience: Experience | None, verdicts: Verdicts) -> None:
        self.flow, self.about = typed.flow, typed.about
        self.threshold = experience.threshold if experience else None
        self._typed, self._experience, self._verdicts = typed, experience, verdicts
        self._by_link: dict[Link, list[Candidate]] = defaultdict(list)
        for candidate in typed:
            if self.is_open(candidate.link):
                self._by_link[candidate.link].append(candidate)
        self.sole_matches = {
            link for link, own in self._by_link.items() if any(each.confidence >= _PERFECT for each in own)
        }
        """The target reads the source, or only the source has the name and type that it needs."""
        self._named = {
            (link[1], name)
            for link in self.sole_matches
            for each in self._by_link[link]
            if each.confidence >= _PERFECT
            for name in each.bindings
        }
        self._fed_by_ports: dict[str, float] = {}
        for (_, target), candidates in self._by_link.items():
            if self.is_by_ports(target):
                known = self._fed_by_ports.get(target, 0)
                self._fed_by_ports[target] = max(known, *(each.confidence for each in candidates))
        likely = filter(self._could_feed, experience.likely_links()) if experience else ()
        for link in (*likely, *verdicts.welcome_links()):
            if link not in self._by_link and self.is_open(link):
                self._by_link[link] = list(self._without_reason(link))
        for link, candidates in self._by_link.items():
            self._by_link[link] = self._weighed(link, candidates)
        self.ranked = best_first([c for own in self._by_link.values() for c in own], self.flow.graph.rank)

    @property
    def by_types_alone(self) -> list[Candidate]:
        """The candidates in the order that they would have with no ranker."""
        return Pool(self._typed, None, self._verdicts).ranked

    def is_by_ports(self, node_id: str) -> bool:
        """Whether its ports decide what leads to it. For the other nodes, the ranker does."""
        return self.flow.nodes[node_id].type.kind in ("activity", "call")

    def is_open(self, link: Link) -> bool:
        source, target = link
        sources = self._typed.openings.sources_for(self.flow.nodes[target])
        is_asked = self.about in (None, *link) and link not in self._verdicts.rejected_here
        return is_asked and bool(sources & self.flow.graph.bit(source))

    def candidates_for(self, link: Link) -> list[Candidate]:
        """For an open link, even one that nothing here speaks for."""
        found = self._by_link.get(link) or self._weighed(link, list(self._without_reason(link)))
        return best_first(found, self.flow.graph.rank)

    def link_chance(self, link: Link) -> float:
        """Whichever outcome the edge names."""
        by_outcome = {c.edge.outcome: c.confidence for c in reversed(self.candidates_for(link))}
        return sum(by_outcome.values())

    def has_namesake(self, target: TypedNode, name: str) -> bool:
        """Whether a node that could come before the target has an output of this input's name and type."""
        providers = self._typed.matcher.binder.providers(target.ports.inputs[name], name)
        return bool(providers & self._typed.openings.sources_for(target))

    def history_of(self, link: Link) -> str:
        """What saved workflows and feedback say of it, if anything."""
        saved = self._experience.explain(link) if self._experience else ""
        return f"{saved} {self._verdicts.explain(link)}".strip()

    def explain(self, candidate: Candidate) -> str:
        source, target = (self.flow.nodes[end].title for end in candidate.link)
        said = f"{candidate.reason} {self.history_of(candidate.link)}".strip()
        reason = said or f"{source} is one of the nodes that could lead to {target}."
        if self._typed.openings.would_widen(*candidate.link):
            reason += f' {target} would then also run whenever {source} does, unless its join is "all".'
        return reason

    def _without_reason(self, link: Link) -> Iterator[Candidate]:
        source, target = link
        is_branch = self.flow.nodes[source].config.outcomes_needing_edges()
        outcomes: list[str | None] = [*self._typed.openings.free_outcomes.get(source, is_branch)] or [None]
        for outcome in outcomes:
            yield Candidate(Edge(source=source, outcome=outcome, target=target), 0, "")

    def _weighed(self, link: Link, candidates: list[Candidate]) -> list[Candidate]:
        own = max(candidate.confidence for candidate in candidates)
        chance = min(self._verdicts.adjust(link, self._chance(link, candidates)), DIRECT_CONFIDENCE + 0.01)
        candidates = self._with_outcomes(link, candidates)
        guesses_outcome = len({candidate.edge.outcome for candidate in candidates}) > 1
        guesses_value = (
            self.flow.nodes[link[1]].type.kind != "external"
            and not self.is_by_ports(link[1])
            and any(candidate.bindings and not candidate.is_met_by_any_route for candidate in candidates)
        )
        ceiling = (
            FOR_A_PERSON if guesses_outcome or guesses_value or self._typed.openings.would_widen(*link) else 1
        )
        weighed = []
        for candidate, share in zip(candidates, self._shares(link, candidates, own), strict=True):
            settles = candidate.settles
            if not settles and chance > max(own, _LIKELY_BY_COUNTS) and not self.flow.incoming[link[1]]:
                settles = (("way in", link[1]),)
            if outcome := candidate.edge.outcome:
                settles = (*settles, ("outcome", link[0], outcome)) if settles else ()
            weighed.append(replace(candidate, confidence=min(chance * share, ceiling), settles=settles))
        return weighed

    def _chance(self, link: Link, candidates: list[Candidate]) -> float:
        """The names of an activity's ports mean something. Others, such as `text`, match by accident too."""
        own, experience = max(candidate.confidence for candidate in candidates), self._experience
        if own and self.is_by_ports(link[1]):
            moved = experience.by_own_workflows(link, own) if experience else own
            return max(moved, own) if own >= _PERFECT else moved
        is_read = any(candidate.is_certain for candidate in candidates)
        if experience is None:
            return own if is_read else own * FOR_A_PERSON
        if is_read and self.flow.incoming[link[1]]:  # the canvas cannot run until some edge mends that
            return max(experience.chance(link), FOR_A_PERSON)
        if link in self.sole_matches and not is_read:
            return max(experience.chance(link), _BY_NAME_ALONE)
        is_outclassed = any((link[1], name) in self._named for each in candidates for name in each.bindings)
        doubt = self._fed_by_ports.get(link[1], 1 - _BY_NAME_ALONE if is_outclassed else 0)
        return experience.chance(link) * (1 - doubt)

    def _could_feed(self, link: Link) -> bool:
        source, target = (self.flow.nodes[end] for end in link)
        if not (source.ports.outputs and target.type.kind == "external" and unbound_inputs(target)):
            return True
        return any(self._typed.matcher.match(source.id, *port) for port in target.ports.inputs.items())

    def _with_outcomes(self, link: Link, candidates: list[Candidate]) -> list[Candidate]:
        """An edge out of a branch names an outcome, or it would be taken whatever the branch decides."""
        free = self._typed.openings.free_outcomes.get(link[0])
        return [
            replace(candidate, edge=candidate.edge.model_copy(update={"outcome": outcome}))
            for candidate in candidates
            for outcome in (free if free and not candidate.edge.outcome else [candidate.edge.outcome])
        ]

    def _shares(self, link: Link, candidates: list[Candidate], own: float) -> list[float]:
        """How much of the link's chance is each candidate's. Only labels say which outcome is meant."""
        outcomes = list(dict.fromkeys(candidate.edge.outcome for candidate in candidates))
        if outcomes == [None]:
            return [candidate.confidence / own if own else 1 for candidate in candidates]
        weights = portions([self._typed.affinity.of(*link, outcome) for outcome in outcomes])
        scale = (
            1 if not own or (self._experience and not self.is_by_ports(link[1])) else max(weights)
        )  # `own` is already one outcome's
        return [weights[outcomes.index(candidate.edge.outcome)] / scale for candidate in candidates]
