"""Questions for the ranker: which of these pairs have an edge."""

from dataclasses import dataclass

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats
from edgewise_reasoner.ranking.features.canvas import label_features, port_features
from edgewise_reasoner.ranking.features.contest import contest_basis, contest_features
from edgewise_reasoner.ranking.features.drawing import drawing_features
from edgewise_reasoner.ranking.features.goal import goal_features
from edgewise_reasoner.ranking.features.mentions import mention_features
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.features.shape import Shape
from edgewise_reasoner.ranking.sketch import DEGREES, Sketch

_CONTESTED = (
    "label",
    "text",
    "handover",
    "mentioned",
    "lift type type",
    "lift words words",
    "lift label label",
)
_MOST_PAIRS = 12_000


@dataclass(frozen=True, slots=True)
class Question:
    sketch: Sketch
    known: Features
    edges: Array
    sources: Array
    targets: Array

    def rows(self, features: Features) -> Array:
        """For each pair: its own features, its source's and its target's."""
        nodes = floats(list(features.nodes.values())).T
        pairs = floats([matrix[self.sources, self.targets] for matrix in features.pairs.values()]).T
        return np.hstack([pairs, nodes[self.sources], nodes[self.targets]])

    def matrix(self, by_pair: Array) -> Array:
        matrix = np.zeros_like(self.edges)
        matrix[self.sources, self.targets] = by_pair
        return matrix

    def with_contest(self, rows: Array, guess: Array) -> Array:
        return np.hstack([rows, self.rows(self._contest(guess))])

    def names(self) -> list[str]:
        """Of the features. The trees know them only by their places."""
        both = self.known, self._contest(np.zeros(len(self.sources)))
        return [name for features in both for name in (*features.pairs, *features.nodes)]

    def _contest(self, guess: Array) -> Features:
        return contest_features(self.sketch, contest_basis(self.known), self.edges, self.matrix(guess))


class Evidence:
    """All that is known of a canvas's nodes, ready for questions about any set of edges between them."""

    def __init__(self, precedent: Precedent) -> None:
        self._sketch = sketch = precedent.sketch
        known = precedent.features() | goal_features(precedent) | drawing_features(sketch)
        self.features = known = (
            known | port_features(sketch) | label_features(sketch) | mention_features(sketch)
        )
        fitting, slots = sketch.allowed & (known.pairs["fit"] > 0), sketch.slots.of_pair
        rivals = np.where(fitting.any(0), fitting, sketch.allowed)
        for name in _CONTESTED:
            values = known.pairs[name]
            theirs = np.where(rivals, values, values.min())
            known.pairs[f"{name}, among sources"] = values - theirs.max(0)
            known.pairs[f"{name}, among targets"] = values - theirs.max(1, keepdims=True)
        habits = precedent.slot_habits()
        known.pairs |= {
            "rivals": sketch.slot_degrees(rivals)[slots],
            "usually unfed": habits[slots, 0],
            "usually fed by": (habits @ np.arange(DEGREES))[slots],
            "slot ports": sketch.slots.ports[slots, 0],
        }

    def question(self, edges: Array, focus: int | None = None) -> Question:
        """About every pair that `edges` leave open, or only those that have the node `focus` at one end."""
        sketch = self._sketch
        shape = Shape(sketch, edges, self.features)
        known = self.features | shape.features()
        known.pairs["slot edges"] = sketch.slot_degrees(edges)[sketch.slots.of_pair]
        known.nodes["focus"] = is_focus = np.arange(len(sketch)) == focus
        open_pairs = shape.open_pairs
        asked = (
            _shortlist(open_pairs, known) if focus is None else open_pairs & (is_focus | is_focus[:, None])
        )
        return Question(sketch, known, edges, *np.nonzero(asked))


def _shortlist(pairs: Array, known: Features) -> Array:
    """On a large canvas, only the sources that look best for each target at a glance."""
    if pairs.sum() <= _MOST_PAIRS:
        return pairs
    weak = np.sum(
        [known.pairs[name] for name in ("lift type type", "lift words words", "alike", "rare words")], 0
    )
    near = np.nan_to_num([1 / (1 + known.pairs["any, place among sources"]), known.pairs["turns later"] == 1])
    strong = known.pairs["reads"] + known.pairs["named fit"] + near.sum(0)
    glance = weak + 4 * strong + known.pairs["feeds"].clip(0, 1) + known.nodes["no child"][:, None]
    ranks = np.where(pairs, -glance, np.inf).argsort(0, kind="stable").argsort(0)
    return np.asarray(pairs & (ranks < _MOST_PAIRS // len(pairs)))
