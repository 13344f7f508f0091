"""With no history, rivals for one need are told apart by labels, goal, drawing and loose ends."""

import math
from collections.abc import Sequence

from edgewise_core.analysis.bindings import unbound_inputs
from edgewise_core.analysis.flow import Flow
from edgewise_core.nodes.catalog import TypedNode
from edgewise_reasoner.words import stems

_LONGEST_LABEL = 200
_SHARED_WORDS = 3.0
_IN_GOAL_ORDER = 1.5
_NEARNESS = 2.0
_LEADS_NOWHERE = 2.0
_ADRIFT = -2.5
_NEIGHBOURING_PIXELS = 300
_FARTHEST = 10**6


class Affinity:
    def __init__(self, flow: Flow, goal: str) -> None:
        self._readiness = _readiness(flow)
        self._words = {step.id: set(stems(step.title[:_LONGEST_LABEL])) for step in flow.steps}
        self._places = {step.id: place for step in flow.steps if (place := _place(step)) is not None}
        spoken = stems(goal)
        first = {word: at for at, word in reversed(list(enumerate(spoken)))}
        owners: dict[str, list[str]] = {}
        for node_id, words in self._words.items():
            for word in words & first.keys():
                owners.setdefault(word, []).append(node_id)
        # A node is mentioned where the goal first has a word that is in its label alone.
        mentioned = [
            nodes[0] for word in sorted(owners, key=first.__getitem__) if len(nodes := owners[word]) == 1
        ]
        self._mentions = {node_id: turn for turn, node_id in enumerate(dict.fromkeys(mentioned))}

    def of(self, source: str, target: str, outcome: str | None = None) -> float:
        """A log weight."""
        own = set(stems(outcome)) if outcome else self._words[source]
        theirs = self._words[target]
        weight = self._readiness.get(source, 0)
        weight += _SHARED_WORDS * len(own & theirs) / max(min(len(own), len(theirs)), 1)
        if source in self._mentions and target in self._mentions:
            turns = self._mentions[target] - self._mentions[source]
            weight += _IN_GOAL_ORDER * (1 / turns if turns > 0 else -1)
        if source in self._places and target in self._places:
            way = self._places[target] - self._places[source]
            is_onward = way.real + way.imag > 0
            weight += _NEARNESS * is_onward / (1 + abs(way) / _NEIGHBOURING_PIXELS)
        return weight


def _readiness(flow: Flow) -> dict[str, float]:
    """A workflow is most often continued where it stops, and seldom from a part that nothing feeds yet."""
    if not flow.canvas.edges:
        return {}
    graph = flow.graph
    unfed = graph.set_of(
        step.id for step in flow.steps if not flow.incoming[step.id] and unbound_inputs(step)
    )
    return {
        step.id: (0 if flow.outgoing[step.id] else _LEADS_NOWHERE)
        + (_ADRIFT if unfed & (graph.ancestors[step.id] | graph.bit(step.id)) else 0)
        for step in flow.steps
    }


def _place(step: TypedNode) -> complex | None:
    place = step.node.position
    return (
        complex(*(max(-_FARTHEST, min(_FARTHEST, value)) for value in (place.x, place.y))) if place else None
    )


def portions(weights: Sequence[float]) -> list[float]:
    """From log weights to shares of one."""
    total = sum(map(math.exp, weights))
    return [math.exp(weight) / total for weight in weights]
