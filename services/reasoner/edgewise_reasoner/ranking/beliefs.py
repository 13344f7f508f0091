"""Weighs the edges against each other, by belief propagation.

An edge's own score says how well its two ends suit each other. But a node wants only so many edges out,
a slot only so many in, and so many join two parts of the canvas. So a good edge makes its rivals less
likely, and a poor edge becomes likely when nothing else can serve.
"""

from typing import NamedTuple

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, sigmoid
from edgewise_reasoner.ranking.questions import Question

GROUPINGS = {"nodes": "sources", "slots": "into", "gaps": "across"}
"""What has a number of edges, and the field of a question that says which one each pair counts towards."""
_LARGEST_EXPONENT = 300


class Scores(NamedTuple):
    """As log weights, or as chances."""

    edges: Array
    degrees: dict[str, Array]
    """By grouping: a row for each group, and a column for each number of edges."""


class _Tally(NamedTuple):
    """Three sums over the odds of some independent edges, from which follows how many of them are drawn."""

    worlds: Array
    """The product of one plus each odds: the weight of all the ways to draw them."""
    odds: Array
    squared_odds: Array

    @classmethod
    def by_group(cls, odds: Array, groups: Array, count: int) -> "_Tally":
        logs, *sums = (np.bincount(groups, term, count) for term in (np.log1p(odds), odds, odds * odds))
        return cls(np.exp(np.minimum(logs, _LARGEST_EXPONENT)), *sums)

    def rivals(self, odds: Array, groups: Array) -> "_Tally":
        """For each edge, the tally of the others in its group."""
        worlds, total, squares = (own.take(groups) for own in self)
        return _Tally(worlds / (1 + odds), total - odds, squares - odds * odds)

    def degrees(self) -> tuple[Array, Array, Array]:
        """The weights of one edge, of two and of more, where that of none is 1."""
        two = np.maximum(self.odds * self.odds - self.squared_odds, 0) / 2
        return self.odds, two, np.maximum(self.worlds - 1 - self.odds - two, 1e-12)


def chances(scores: Scores, question: Question, rounds: int) -> Scores:
    weights = {name: np.exp(np.clip(own, -12, 12).T.astype(float)) for name, own in scores.degrees.items()}
    logits = scores.edges.astype(float)
    messages, tallies = dict.fromkeys(GROUPINGS, np.zeros(len(logits))), {}
    for _ in range(rounds):
        for name, field in GROUPINGS.items():
            logits -= messages[name]
            odds, groups = np.exp(logits.clip(-20, 8)), getattr(question, field)
            tallies[name] = _Tally.by_group(odds, groups, weights[name].shape[1])
            messages[name] = _message(tallies[name].rivals(odds, groups), weights[name].take(groups, 1))
            logits += messages[name]
    return Scores(sigmoid(logits), {name: _degree_chances(tallies[name], weights[name]) for name in tallies})


def _message(rivals: _Tally, weights: Array) -> Array:
    """How much better each edge's group likes its degree with that edge than without, as log odds."""
    one, two, more = rivals.degrees()
    with_it = weights[1] + one * weights[2] + (two + more) * weights[3]
    without = weights[0] + one * weights[1] + two * weights[2] + more * weights[3]
    return np.asarray(np.log(with_it / without))


def _degree_chances(tally: _Tally, weights: Array) -> Array:
    degrees = weights * [np.ones_like(tally.odds), *tally.degrees()]
    return np.asarray((degrees / degrees.sum(0)).T)
