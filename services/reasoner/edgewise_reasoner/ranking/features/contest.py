"""How each edge fares against the others, given a first guess at all of them.

An edge's own score says how well its ends suit each other. But a workflow is nearly a tree, so a good edge
makes its rivals less likely, and a poor edge becomes likely when nothing else can serve.
"""

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats, logit, ranks, shares
from edgewise_reasoner.ranking.sketch import Sketch

_DRAWN = 300.0
"""The weight of an edge that is there already."""
_BALANCING_ROUNDS = 8


def contest_basis(known: Features) -> Features:
    """Those of the other features that these are made from."""
    pairs, nodes = (
        ("alike", "skip words", "named fit", "usually fed by"),
        ("text root", "text leaf", "text children"),
    )
    return Features({name: known.pairs[name] for name in pairs}, {name: known.nodes[name] for name in nodes})


def contest_features(sketch: Sketch, known: Features, edges: Array, chances: Array) -> Features:
    """`chances` are zero for the pairs that are not in question."""
    likely, slots = np.maximum(chances, edges), sketch.slots.of_pair
    weights = np.where(edges > 0, _DRAWN, chances / (1.02 - chances)).astype(float)
    into, out = sketch.slot_degrees(likely)[slots], likely.sum(1, keepdims=True)
    routes = _routes(likely)
    parents, children = shares(likely.T), shares(likely)
    pairs = {
        "guess": logit(chances),
        "guess back": likely.T,
        "others into slot": into - likely,
        "others out": out - likely,
        "share of slot": chances / (into + 0.02),
        "share of ways out": chances / (out + 0.02),
        "of best source": chances / (likely.max(0) + 0.02),
        "of best target": chances / (likely.max(1, keepdims=True) + 0.02),
        "place among sources": ranks(-likely, 0),
        "place among targets": ranks(-likely, 1),
        "balanced": _balanced(sketch, known, weights),
        "in a tree from the roots": _arborescence(weights, known.nodes["text root"]),
        "in a tree to the leaves": _arborescence(weights.T, known.nodes["text leaf"]).T,
        "in a spanning tree": _spanning_tree(weights),
        "two steps": likely @ likely,
        "detour": likely @ routes,
        "way back": routes.T,
        "parent in common": likely.T @ likely,
        "child in common": likely @ likely.T,
        "like its likely parent": parents @ known.pairs["alike"],
        "like the other's likely child": known.pairs["alike"] @ children.T,
        "after its likely parent": parents @ known.pairs["skip words"],
        "before the other's likely child": known.pairs["skip words"] @ children.T,
        "brings what is named": routes.T @ known.pairs["named fit"],
        "brings what is read": routes.T @ sketch.reads,
        "leads to its reader": sketch.reads @ routes.T,
    }
    nodes = {
        "likely parents": likely.sum(0),
        "likely children": likely.sum(1),
        "likely before": routes.mean(0),
        "likely after": routes.mean(1),
        "likely density": np.full(len(sketch), likely.sum() / len(sketch)),
    }
    return Features(pairs, nodes)


def _routes(likely: Array) -> Array:
    """About how likely a route is from the row to the column."""
    step = 0.9 * likely / np.maximum(likely.sum(0), 1)
    return floats(np.linalg.solve(np.eye(len(step)) - step, step))


def _balanced(sketch: Sketch, known: Features, weights: Array) -> Array:
    """Sinkhorn's scaling, towards the number of edges that each node and slot usually has."""
    slots, scaled = sketch.slots.of_pair, weights.copy()
    wanted_in, wanted_out = known.pairs["usually fed by"], known.nodes["text children"][:, None]
    for _ in range(_BALANCING_ROUNDS):
        scaled *= wanted_out / (scaled.sum(1, keepdims=True) + 0.05)
        scaled *= wanted_in / (sketch.slot_degrees(scaled)[slots] + 0.05)
    return floats(scaled)


def _arborescence(weights: Array, rootedness: Array) -> Array:
    """Each edge's chance to be in a random arborescence, by the matrix-tree theorem."""
    inverse = np.linalg.inv(np.diag(weights.sum(0) + 0.1 * rootedness + 0.001) - weights)
    return floats(weights * (inverse.diagonal() - inverse.T))


def _spanning_tree(weights: Array) -> Array:
    """The same whichever way the edges point: an edge's weight times the resistance between its ends."""
    both = weights + weights.T
    inverse = np.linalg.inv(np.diag(both.sum(0) + 0.003) - both)
    own = inverse.diagonal()
    return floats(weights * (own[:, None] + own - 2 * inverse))
