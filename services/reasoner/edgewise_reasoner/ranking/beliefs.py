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


class Scores(NamedTuple):
    """As log weights, or as chances."""

    edges: Array
    degrees: dict[str, Array]
    """By grouping: a row for each group, and a column for each number of edges."""


def chances(scores: Scores, question: Question, rounds: int) -> Scores:
    weights = {name: np.exp(np.clip(own, -12, 12).T.astype(float)) for name, own in scores.degrees.items()}
    logits = scores.edges.astype(float)
    messages, degrees = dict.fromkeys(GROUPINGS, np.zeros(len(logits))), {}
    for _ in range(rounds):
        for name, groups in GROUPINGS.items():
            logits -= messages[name]
            messages[name], degrees[name] = _by_degree(logits, getattr(question, groups), weights[name])
            logits += messages[name]
    return Scores(sigmoid(logits), degrees)


def _by_degree(logits: Array, groups: Array, weights: Array) -> tuple[Array, Array]:
    """What each edge's group says of it, given its other edges; and each group's chances of each degree."""
    odds = np.exp(np.clip(logits, -20, 8))
    terms = np.log1p(odds), odds, odds * odds
    totals = [np.bincount(groups, term, weights.shape[1]) for term in terms]
    others = _degree_chances(*(total.take(groups) - term for total, term in zip(totals, terms, strict=True)))
    own = weights.take(groups, 1)
    messages = np.log((others * own[[1, 2, 3, 3]]).sum(0) / (others * own).sum(0))
    degrees = _degree_chances(*totals) * weights
    return messages, (degrees / degrees.sum(0)).T


def _degree_chances(log_total: Array, odds: Array, squared_odds: Array) -> Array:
    """The chances of 0, 1, 2 and more of some independent events, from three sums over their odds."""
    few = np.exp(-log_total) * np.maximum([np.ones_like(odds), odds, (odds * odds - squared_odds) / 2], 0)
    return np.vstack([few, np.maximum(1 - few.sum(0), 1e-12)])
