"""Every edge for which the canvas itself gives a reason.

Each kind of reason has a strength. Where several nodes give the same reason for one need, they share it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from edgewise_core.analysis.bindings import Tie, bundle_of, unbound_inputs
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.analysis.relations import BUNDLE_CONFIDENCE, DIRECT_CONFIDENCE
from edgewise_core.canvas import Edge
from edgewise_core.canvas.marks import INPUTS
from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values.schemas import json_types
from edgewise_reasoner.suggestions.affinity import Affinity, portions
from edgewise_reasoner.suggestions.candidate import Candidate
from edgewise_reasoner.suggestions.matching import Grade, Match, Matcher
from edgewise_reasoner.suggestions.openings import Openings

FOR_A_PERSON = 0.6
"""The most for a choice that a person should confirm. It is below what `auto_reason` adds by default."""

_BY_GRADE = {
    Grade.NAMED: (
        DIRECT_CONFIDENCE,
        "{source} has an output with the name and type that {target} needs: {name}.",
    ),
    Grade.FIELD: (0.85, "The {what} of {source} has the name and type of the {name} of {target}."),
    Grade.ASSEMBLED: (0.8, "The {what} of {source} make up the {name} of {target}."),
    Grade.TYPED: (0.55, "The {what} of {source} has a type that fits the {name} of {target}."),
    Grade.UNTYPED: (
        0.3,
        "The {what} of {source} may fit the {name} of {target}, but a type is not declared.",
    ),
}
_FROM_START = 0.75
_FROM_TRANSFORMER = 0.75
_GUESS = 0.3
_OUTCLASSED = 0.2
"""What remains of a match's strength beside one of a better grade."""
_MOST_RIVALS = 24
_MOST_OUTCOMES = 12
_MOST_BUNDLED = 100


class Candidates:
    def __init__(self, flow: Flow, goal: str, about: str | None = None) -> None:
        """With `about`, only those that start or end at that node."""
        self.flow, self.about = flow, about
        self.matcher, self.openings, self.affinity = Matcher(flow), Openings(flow), Affinity(flow, goal)
        self._most_rivals = _MOST_RIVALS if len(flow.steps) < 1000 else 4  # noqa: PLR2004 - to bound the work

    def __iter__(self) -> Iterator[Candidate]:
        for target in self.flow.steps:
            sources = self.openings.sources_for(target) & ~self.flow.graph.ancestors[target.id]
            if self.about in (None, target.id):
                yield from self._into(target, sources)
            elif sources & self.flow.graph.bit(str(self.about)):
                yield from (found for found in self._into(target, sources) if found.edge.source == self.about)

    def _into(self, target: TypedNode, sources: NodeSet) -> Iterator[Candidate]:
        yield from self._already_read(target, sources)
        for name, port in unbound_inputs(target).items():
            if not isinstance(self.matcher.binder.bind(target.id, name, port), Tie):
                yield from self._feeding(target, name, port, sources)
        for name, port in target.ports.inputs.items():
            # A bundle that was derived grows with each new parent.
            if port.bundle and (
                name not in target.node.inputs or INPUTS + name in (target.node.derived or {})
            ):
                yield from self._loose_results(target, name, sources)
        if not self.flow.incoming[target.id]:
            yield from self._ways_in(target, sources)

    def _some(self, nodes: NodeSet, most: int | None = None) -> list[TypedNode]:
        """Never without the node that is asked about. Where there are too many, dead ends go first."""
        graph, dead_ends = self.flow.graph, self.openings.dead_ends
        asked = nodes & graph.bit(self.about) if self.about else 0
        others = chain(graph.members(nodes & ~asked & dead_ends), graph.members(nodes & ~asked & ~dead_ends))
        ids = (*graph.members(asked), *islice(others, most or self._most_rivals))
        return [self.flow.nodes[node_id] for node_id in ids]

    def _shared(self, rivals: list[Candidate]) -> Iterator[Candidate]:
        if len(rivals) <= 1:
            yield from rivals
            return
        weights = [self.affinity.of(*rival.link, rival.edge.outcome) for rival in rivals]
        for rival, portion in zip(rivals, portions(weights), strict=True):
            yield replace(
                rival,
                confidence=min(rival.confidence * portion, FOR_A_PERSON),
                reason=f"{rival.reason} It is one of {len(rivals)} that could serve.",
            )

    def _already_read(self, target: TypedNode, sources: NodeSet) -> Iterator[Candidate]:
        read = self.flow.graph.set_of(target.feeds.keys() & self.flow.nodes.keys())
        for source in self._some(sources & read, _MOST_BUNDLED):
            reason = f"{target.title} reads an output of {source.title}, so it must run after it."
            need = ("read", source.id, target.id)
            yield Candidate(
                _edge(source, target),
                DIRECT_CONFIDENCE,
                reason,
                (need,),
                is_met_by_any_route=True,
                is_certain=True,
            )

    def _feeding(self, target: TypedNode, name: str, port: Port, sources: NodeSet) -> Iterator[Candidate]:
        named = self.matcher.by_name(name, port)
        typed = (
            self.openings.with_outputs & ~self.openings.dead_ends
            if port.bundle
            else self.matcher.binder.providers(port)
        )
        by_grade: dict[Grade, list[Candidate]] = {}
        for source in (*self._some(sources & named), *self._some(sources & typed & ~named)):
            match = self.matcher.match(source.id, name, port)
            if port.bundle and not (match and match.grade > Grade.TYPED):
                by_grade.setdefault(Grade.TYPED, []).append(
                    _bundling(source, target, name, _BY_GRADE[Grade.TYPED][0], ("input", target.id, name))
                )
            elif match:
                grade, candidate = _matching(source, target, name, port, match)
                by_grade.setdefault(grade, []).append(candidate)
        for grade, rivals in by_grade.items():
            weight = 1 if grade == max(by_grade) else _OUTCLASSED
            yield from (
                replace(rival, confidence=rival.confidence * weight) for rival in self._shared(rivals)
            )

    def _loose_results(self, target: TypedNode, name: str, sources: NodeSet) -> Iterator[Candidate]:
        """Every result that nothing else uses may go into a bundle, so these do not exclude each other."""
        for source in self._some(
            sources & self.openings.with_outputs & self.openings.dead_ends, _MOST_BUNDLED
        ):
            yield _bundling(source, target, name, BUNDLE_CONFIDENCE, ("way out", source.id))

    def _ways_in(self, target: TypedNode, sources: NodeSet) -> Iterator[Candidate]:
        openings, way_in, is_end = self.openings, ("way in", target.id), target.type.kind == "end"
        yield from self._shared(
            [
                Candidate(
                    _edge(source, target, outcome),
                    FOR_A_PERSON,
                    f"The outcome {outcome} of {source.title} leads nowhere yet.",
                    (way_in, ("outcome", source.id, outcome)),
                )
                for source in self._some(sources & openings.branching)
                for outcome in openings.free_outcomes[source.id][:_MOST_OUTCOMES]
            ]
        )
        yield from self._shared(
            [
                Candidate(
                    _edge(source, target),
                    FOR_A_PERSON if is_end else _GUESS,
                    f"The route stops at {source.title}, and nothing leads to {target.title} yet.",
                    (way_in, ("way out", source.id)) if is_end else (),
                )
                for source in self._some(sources & openings.dead_ends & ~openings.starts)
                if is_end or not unbound_inputs(target)
            ]
        )
        for source in self._some(0 if unbound_inputs(target) else sources & openings.starts):
            # A start that already leads somewhere, or leads straight to an end, is a weaker guess.
            is_likely = not is_end and not self.flow.outgoing[source.id]
            reason = f"{target.title} has all that it needs, and nothing leads to it yet."
            yield Candidate(
                _edge(source, target),
                _FROM_START if is_likely else _GUESS,
                reason,
                (way_in,) if is_likely else (),
            )


def _edge(source: TypedNode, target: TypedNode, outcome: str | None = None) -> Edge:
    return Edge(source=source.id, outcome=outcome, target=target.id)


def _matching(
    source: TypedNode, target: TypedNode, name: str, port: Port, match: Match
) -> tuple[Grade, Candidate]:
    grade, (confidence, wording) = match.grade, _BY_GRADE[match.grade]
    if grade <= Grade.TYPED and source.type.transforms and json_types(port.json_schema) & {"object", "array"}:
        grade, confidence, wording = (
            Grade.ASSEMBLED,
            _FROM_TRANSFORMER,
            "{source} can build the {name} of {target}.",
        )
    return grade, Candidate(
        _edge(source, target),
        confidence,
        wording.format(source=source.title, target=target.title, name=name, what=match.what),
        (("input", target.id, name),),
        {name: match.expression},
        is_met_by_any_route=match.grade > Grade.TYPED,
    )


def _bundling(
    source: TypedNode, target: TypedNode, name: str, confidence: float, need: tuple[str, ...]
) -> Candidate:
    reason = f"The outputs of {source.title} can be bundled into the {name} of {target.title}."
    return Candidate(_edge(source, target), confidence, reason, (need,), {name: bundle_of([source])})
