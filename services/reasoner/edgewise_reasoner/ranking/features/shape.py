"""What the edges that are already drawn leave open."""

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, best_over, closure, floats, shares
from edgewise_reasoner.ranking.sketch import DEGREES, Sketch


class Shape:
    def __init__(self, sketch: Sketch, edges: Array, known: Features) -> None:
        """`known` has the features that do not depend on edges."""
        self._sketch, self._edges, self._known = sketch, edges, known
        self._itself = np.eye(len(sketch), dtype=np.float32)
        self._routes = closure(edges)
        self._lineage = np.maximum(self._routes, self._itself)
        self._joined = closure(edges + edges.T + self._itself)
        self._parents, self._children = edges.sum(0), edges.sum(1)
        inputs = sketch.inputs
        self._from_parent = edges @ inputs.owners.T
        self._unfed = ~(self._from_parent * inputs.fit).any(0) * inputs.required
        is_waiting = (self._unfed @ inputs.owners > 0) | (self._parents == 0)
        self._orphans = is_waiting * (1 - known.nodes["type root"]) * (1 - sketch.is_origin)
        """How surely each node is waiting for an edge into it."""

    @property
    def open_pairs(self) -> Array:
        return np.asarray(self._sketch.allowed & (self._edges == 0) & (self._routes.T == 0))

    def features(self) -> Features:
        return self._data() | self._loose_ends() | self._neighbours()

    def _data(self) -> Features:
        inputs = self._sketch.inputs
        has_giver = (self._routes @ inputs.owners.T * inputs.named_fit).any(0)
        upstream = self._lineage.T @ inputs.named_fit > 0
        brings = (upstream * ~has_giver / np.maximum(inputs.named_fit.sum(0), 1)) @ inputs.owners
        pairs = {
            "feeds": (inputs.fit * self._unfed) @ inputs.owners,
            "feeds typed": (inputs.typed_fit * ~(self._from_parent * inputs.typed_fit).any(0))
            @ inputs.owners,
            "brings": brings,
            "brings onward": brings @ self._routes.T,
            "still lacks": floats(~upstream & inputs.named_fit.any(0) & ~has_giver) @ inputs.owners,
        }
        return Features(pairs, {"unfed": self._unfed @ inputs.owners})

    def _loose_ends(self) -> Features:
        sketch, habits, size = self._sketch, self._known.nodes, len(self._sketch)
        parents, children, orphans = self._parents, self._children, self._orphans
        is_live = orphans @ self._lineage < 0.5  # noqa: PLR2004 - nothing before it is likely to be waiting
        is_dead_end = (children == 0) & is_live & sketch.allowed.any(1)
        usual = np.array([habits[f"children {count}"] for count in range(DEGREES)])
        one_more = np.vstack([np.diff(usual, axis=0), np.full(size, -0.5)])
        wants_more = one_more[np.minimum(children, DEGREES - 1).astype(int), np.arange(size)]
        ways_out = np.maximum(sketch.output_counts * (habits["type children"] > 1.4), sketch.outcome_counts)  # noqa: PLR2004 - a type that branches
        nodes = {
            "has parents": parents,
            "has children": children,
            "no parent": parents == 0,
            "no child": children == 0,
            "alone": parents + children == 0,
            "before": self._routes.sum(0),
            "after": self._routes.sum(1),
            "part": self._joined.mean(0),
            "orphan": orphans,
            "orphans before": orphans @ self._lineage,
            "orphans in part": orphans @ self._joined,
            "orphans elsewhere": orphans @ (1 - self._joined),
            "origins before": sketch.is_origin @ self._lineage,
            "origin in part": sketch.is_origin @ self._joined > 0,
            "live": is_live,
            "dead end": is_dead_end,
            "odd dead end": is_dead_end * (1 - habits["text leaf"]),
            "free way out": (ways_out > children) & is_live,
            "spare children": habits["text children"] - children,
            "spare parents": habits["text parents"] - parents,
            "spare outputs": sketch.output_counts - children,
            "wants more": wants_more,
            "live and wants more": wants_more * is_live,
            "wants most": wants_more - np.where(is_live & sketch.allowed.any(1), wants_more, -5).max(),
            "dead ends": np.full(size, is_dead_end.sum()),
            "density": np.full(size, children.mean()),
            "all alone": np.full(size, (parents + children == 0).sum()),
        }
        return Features({"joined": self._joined, "route": self._routes}, nodes)

    def _neighbours(self) -> Features:
        edges, known = self._edges, self._known.pairs
        alike, peers = known["alike"], known["same type"] - self._itself
        waiting = self._orphans * (self._parents + self._children > 0)
        waiting = (1 - self._joined) * waiting / (waiting.sum() + 0.5)
        pairs = {
            "like its parent": best_over(edges.T, alike),
            "like its child": best_over(edges, alike),
            "like the other's child": best_over(edges, alike).T,
            "like the other's parent": best_over(edges.T, alike).T,
            "like its lineage": shares(self._lineage.T) @ alike,
            "after its parent": shares(edges.T) @ known["skip words"],
            "before the other's child": known["skip words"] @ shares(edges).T,
            "beside its child": shares(edges) @ known["sibling words"],
            "after its lineage": shares(self._lineage.T) @ known["order words"],
            "as its peers": np.minimum(peers @ edges @ peers, 2),
            "as its child": np.minimum(edges @ peers, 2),
            "as the other's parent": np.minimum(peers @ edges, 2),
        }
        nodes = {
            "like an orphan": (alike * waiting).sum(1),
            "before an orphan": (known["skip words"] * waiting).sum(1),
        }
        return Features(pairs, nodes)
