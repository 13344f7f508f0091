"""Questions for the network: which of these pairs have an edge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats
from edgewise_reasoner.ranking.features.canvas import hint_features, label_features, port_features
from edgewise_reasoner.ranking.features.goal import goal_features
from edgewise_reasoner.ranking.features.mentions import mention_features
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.features.shape import Shape

_CONTESTED = (
    "sense",
    "label",
    "text",
    "handover",
    "mentioned",
    "lift type type",
    "lift words words",
    "lift sense sense",
    "twin",
)
_MOST_PAIRS = 12_000


@dataclass(frozen=True, slots=True)
class Question:
    pairs: Array
    """A row of features for each pair, as the next three have for each node, slot and gap."""
    nodes: Array
    slots: Array
    gaps: Array
    """A gap lies between two connected parts of the canvas, or between a part and itself."""
    sources: Array
    """By pair, as are the rest."""
    targets: Array
    into: Array
    """The slot."""
    across: Array
    """The gap."""
    truth: Array
    is_blank: bool = False
    """No edge was given."""

    @classmethod
    def joined(cls, questions: Sequence[Self]) -> "Question":
        """Several as one, on a canvas that has them side by side."""

        def stacked(name: str, numbering: str | None = None) -> Array:
            parts = [getattr(question, name) for question in questions]
            if numbering:
                starts = np.cumsum([0, *(len(getattr(question, numbering)) for question in questions)])
                parts = [part + at for part, at in zip(parts, starts, strict=False)]
            return np.concatenate(parts)

        return Question(
            pairs=stacked("pairs"),
            nodes=stacked("nodes"),
            slots=stacked("slots"),
            gaps=stacked("gaps"),
            sources=stacked("sources", "nodes"),
            targets=stacked("targets", "nodes"),
            into=stacked("into", "slots"),
            across=stacked("across", "gaps"),
            truth=stacked("truth"),
        )


class Evidence:
    """All that is known of a canvas's nodes, ready for questions about any set of edges between them."""

    def __init__(self, precedent: Precedent) -> None:
        self._sketch = sketch = precedent.sketch
        known = precedent.features() | goal_features(precedent)
        self.features = known = (
            known | port_features(sketch) | label_features(sketch) | mention_features(sketch)
        )
        fitting = sketch.allowed & (known.pairs["fit"] > 0)
        for name in _CONTESTED:
            values = known.pairs[name]
            rivals = np.where(fitting, values, values.min())
            known.pairs[f"{name}, among sources"] = values - rivals.max(0)
            known.pairs[f"{name}, among targets"] = values - rivals.max(1, keepdims=True)
        rival_counts = sketch.slot_degrees(fitting)
        self._slots = np.column_stack([precedent.slot_habits(), sketch.slots.ports, rival_counts])
        known.pairs["rivals"] = rival_counts[sketch.slots.of_pair]
        known.pairs["usually unfed"] = self._slots[sketch.slots.of_pair, 0]

    def question(self, edges: Array, focus: int | None = None, *, with_hints: bool = True) -> Question:
        """About every pair that `edges` leave open, or only those that have the node `focus` at one end."""
        sketch, size = self._sketch, len(self._sketch)
        shape = Shape(sketch, edges, self.features)
        known = self.features | shape.features() | hint_features(sketch, shown=with_hints)
        drawn = sketch.slot_degrees(edges)
        known.pairs["slot edges"] = drawn[sketch.slots.of_pair]
        known.nodes["focus"] = is_focus = np.arange(size) == focus
        asked = (
            _shortlist(shape.open_pairs, known)
            if focus is None
            else shape.open_pairs & (is_focus | is_focus[:, None])
        )
        sources, targets = np.nonzero(asked)
        gaps, across = shape.gaps(sources, targets, is_focus)
        nodes = floats(list(known.nodes.values())).T
        return Question(
            pairs=_tamed(floats([matrix[sources, targets] for matrix in known.pairs.values()]).T),
            nodes=_tamed(nodes),
            slots=_tamed(np.column_stack([self._slots, drawn, nodes[sketch.slots.nodes]])),
            gaps=_tamed(gaps),
            sources=sources,
            targets=targets,
            into=sketch.slots.of_pair[sources, targets],
            across=across,
            truth=sketch.edges[sources, targets],
            is_blank=not edges.any(),
        )


def _tamed(values: Array) -> Array:
    """Counts and ratios have long tails."""
    return floats(np.sign(values) * np.log1p(np.abs(values)))


def _shortlist(pairs: Array, known: Features) -> Array:
    """On a large canvas, only the sources that look best for each target at a glance."""
    if pairs.sum() <= _MOST_PAIRS:
        return pairs
    weak = np.sum(
        [known.pairs[name] for name in ("lift type type", "lift words words", "alike", "rare words")], 0
    )
    strong = np.sum([known.pairs[name] for name in ("reads", "named fit", "nearness")], 0)
    glance = weak + 4 * strong + known.pairs["feeds"].clip(0, 1) + known.nodes["no child"][:, None]
    ranks = np.where(pairs, -glance, np.inf).argsort(0, kind="stable").argsort(0)
    return np.asarray(pairs & (ranks < _MOST_PAIRS // len(pairs)))
