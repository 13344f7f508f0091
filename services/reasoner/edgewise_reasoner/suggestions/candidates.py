"""Every edge for which the canvas itself gives a reason, with how strong that reason is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeAlias

from edgewise_core.bindings import Binder, Tie, bundle_of, unbound_inputs
from edgewise_core.canvas import Edge
from edgewise_core.catalog import TypedNode
from edgewise_core.expressions import Expression, path_to
from edgewise_core.flow import Flow
from edgewise_core.graph import NodeSet
from edgewise_core.marks import INPUTS
from edgewise_core.ports import Port, fits
from edgewise_core.relations import BUNDLE_CONFIDENCE, DIRECT_CONFIDENCE
from edgewise_core.schemas import json_types

Needs: TypeAlias = tuple[tuple[str, ...], ...]

_FROM_START = 0.75
_FROM_TRANSFORMER = 0.75
_WIDENS = 0.6
"""However good the match, an edge that makes its target run more often needs a person's eye."""
_ONE_OF_SEVERAL = 0.6
"""A direct match, but another node matches as well, so a person should choose."""
_TO_END = 0.6
_SAME_TYPE = 0.55
_FREE_OUTCOME = 0.5
_UNTYPED = 0.3
_MOST_PER_NEED = 12
_MOST_BUNDLED = 100


@dataclass(frozen=True, slots=True)
class Candidate:
    edge: Edge
    confidence: float
    reason: str
    settles: Needs
    """The needs that it meets. A completion meets each need once."""
    bindings: dict[str, Expression] = field(default_factory=dict)
    is_met_by_any_route: bool = False
    """The source need only be an ancestor, so this edge is needless once others make it one."""


def _edge(source: TypedNode, target: TypedNode, outcome: str | None = None) -> Edge:
    return Edge(source=source.id, outcome=outcome, target=target.id)


class Candidates:
    def __init__(self, flow: Flow, about: str | None = None) -> None:
        """With `about`, only those that start or end at that node."""
        self._flow = flow
        self._about = about
        self._binder = Binder(flow)
        self._certainty = flow.certainty
        steps, set_of = flow.steps, flow.graph.set_of
        self._may_lead = set_of(step.id for step in steps if _may_lead(step))
        self._with_outputs = set_of(step.id for step in steps if step.ports.outputs)
        self._starts = set_of(step.id for step in steps if step.type.kind == "entry")
        self._dead_ends = set_of(
            step.id
            for step in steps
            if not flow.outgoing[step.id] and not step.config.outcomes_needing_edges()
        )
        self._free_outcomes = {step.id: free for step in steps if (free := _free_outcomes(flow, step))}
        self._guards = set_of(edge.source for edge in flow.canvas.edges if edge.outcome) | set_of(
            step.id for step in steps if step.type.refusals
        )
        self._branching = set_of(self._free_outcomes)

    def __iter__(self) -> Iterator[Candidate]:
        for target in self._flow.steps:
            if target.type.kind != "entry":
                yield from map(self._wary_of_widening, self._into(target))

    def _into(self, target: TypedNode) -> Iterator[Candidate]:
        yield from self._already_read(target)
        for name, port in unbound_inputs(target).items():
            if not isinstance(self._binder.bind(target.id, name, port), Tie):
                yield from self._by_name(target, name, port)
                yield from self._by_type(target, name, port)
        for name, port in target.ports.inputs.items():
            # A bundle that was derived grows with each new parent.
            if port.bundle and (
                name not in target.node.inputs or INPUTS + name in (target.node.derived or {})
            ):
                yield from self._loose_results(target, name)
        if not self._flow.incoming[target.id]:
            yield from self._ways_in(target)

    def _wary_of_widening(self, candidate: Candidate) -> Candidate:
        """A node runs if any of its edges is taken, so a new one may lead around a branch that guards it."""
        flow, edge = self._flow, candidate.edge
        target = flow.nodes[edge.target]
        is_guarded = flow.ancestors(target.id) & self._guards
        runs_anyway = self._certainty.follows_from(edge.source) & flow.graph.bit(target.id)
        if not is_guarded or runs_anyway or target.node.join == "all" or not flow.incoming[target.id]:
            return candidate
        reason = f'{candidate.reason} It would then also run whenever that does, unless its join is "all".'
        return replace(candidate, confidence=min(candidate.confidence, _WIDENS), reason=reason)

    def _open_to(self, target: TypedNode, nodes: NodeSet) -> NodeSet:
        """Those that could become a new ancestor of the target."""
        graph = self._flow.graph
        neighbours = self._flow.members[self._flow.level_of[target.id]]
        return nodes & neighbours & self._may_lead & ~(graph.onward[target.id] | graph.ancestors[target.id])

    def _sources(self, target: TypedNode, nodes: NodeSet, most: int = _MOST_PER_NEED) -> Iterator[TypedNode]:
        graph = self._flow.graph
        nodes = self._open_to(target, nodes)
        if self._about not in (None, target.id):
            nodes &= graph.bit(str(self._about))
        return (self._flow.nodes[node_id] for node_id in islice(graph.members(nodes), most))

    def _already_read(self, target: TypedNode) -> Iterator[Candidate]:
        for source in self._sources(
            target, self._flow.graph.set_of(target.feeds.keys() & self._flow.nodes.keys())
        ):
            reason = f"{target.title} reads an output of {source.title}, so it must run after it."
            yield Candidate(
                _edge(source, target),
                DIRECT_CONFIDENCE,
                reason,
                (("read", source.id, target.id),),
                is_met_by_any_route=True,
            )

    def _by_name(self, target: TypedNode, name: str, port: Port) -> Iterator[Candidate]:
        providers = self._open_to(target, self._binder.providers(port, name))
        is_only = providers.bit_count() == 1
        for source in self._sources(target, providers):
            reason = f"{source.title} has an output with the name and type that {target.title} needs: {name}."
            yield Candidate(
                _edge(source, target),
                DIRECT_CONFIDENCE if is_only else _ONE_OF_SEVERAL,
                reason if is_only else f"{reason} So has another node.",
                (("input", target.id, name),),
                {name: path_to("nodes", source.id, name)},
                is_met_by_any_route=True,
            )

    def _by_type(self, target: TypedNode, name: str, port: Port) -> Iterator[Candidate]:
        need = (("input", target.id, name),)
        if port.bundle:
            for source in self._sources(target, self._with_outputs & ~self._dead_ends):
                yield _bundling(source, target, name, _SAME_TYPE, need)
            return
        for source in self._sources(
            target, self._binder.providers(port) & ~self._binder.providers(port, name)
        ):
            fitting = [
                item for item in source.ports.outputs.items() if fits(item[1].json_schema, port.json_schema)
            ]
            output, given = min(fitting, key=lambda item: not item[1].json_schema)
            if source.type.transforms and json_types(port.json_schema) & {"object", "array"}:
                confidence, reason = (
                    _FROM_TRANSFORMER,
                    f"{source.title} can build the {name} of {target.title}.",
                )
            else:
                confidence = _SAME_TYPE if given.json_schema and port.json_schema else _UNTYPED
                reason = f"The {output} of {source.title} has a type that fits the {name} of {target.title}."
            yield Candidate(
                _edge(source, target), confidence, reason, need, {name: path_to("nodes", source.id, output)}
            )

    def _loose_results(self, target: TypedNode, name: str) -> Iterator[Candidate]:
        """Every result that nothing else uses may go into a bundle, so these do not exclude each other."""
        for source in self._sources(target, self._with_outputs & self._dead_ends, _MOST_BUNDLED):
            yield _bundling(source, target, name, BUNDLE_CONFIDENCE, (("way out", source.id),))

    def _ways_in(self, target: TypedNode) -> Iterator[Candidate]:
        way_in = ("way in", target.id)
        is_end = target.type.kind == "end"
        for source in self._sources(target, self._branching):
            for outcome in self._free_outcomes[source.id][:_MOST_PER_NEED]:
                reason = f"The outcome {outcome} of {source.title} leads nowhere yet."
                settles = (way_in, ("outcome", source.id, outcome))
                yield Candidate(_edge(source, target, outcome), _FREE_OUTCOME, reason, settles)
        for source in self._sources(target, self._dead_ends & ~self._starts if is_end else 0):
            reason = f"The route stops at {source.title}, and {target.title} can end it."
            yield Candidate(_edge(source, target), _TO_END, reason, (way_in, ("way out", source.id)))
        for source in self._sources(target, 0 if unbound_inputs(target) else self._starts):
            # A start that already leads somewhere, or leads straight to an end, is a weaker guess.
            is_likely = not is_end and not self._flow.outgoing[source.id]
            reason = f"{target.title} has all that it needs, and nothing leads to it yet."
            yield Candidate(_edge(source, target), _FROM_START if is_likely else _UNTYPED, reason, (way_in,))


def _bundling(
    source: TypedNode, target: TypedNode, name: str, confidence: float, settles: Needs
) -> Candidate:
    reason = f"The outputs of {source.title} can be bundled into the {name} of {target.title}."
    return Candidate(_edge(source, target), confidence, reason, settles, {name: bundle_of([source])})


def _may_lead(step: TypedNode) -> bool:
    return step.type.kind not in ("end", "exit") and not (
        step.type.kind == "activity" and not step.ports.outputs
    )


def _free_outcomes(flow: Flow, step: TypedNode) -> list[str]:
    named = {edge.outcome for edge in flow.outgoing[step.id]}
    return (
        []
        if None in named
        else [outcome for outcome in step.config.outcomes_needing_edges() if outcome not in named]
    )
