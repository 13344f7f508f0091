"""A tenant's workflows, laid end to end so that a canvas is compared with all at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, closure, floats
from edgewise_reasoner.ranking.sketch import Sketch, degree_marks
from edgewise_reasoner.words import code

ROLES = ("root", "leaf", "parents", "children", "depth")
_MOST_COUNTED = 4
_MOST_ROUTES_PER_NODE = 8


@dataclass(frozen=True, slots=True)
class Memory:
    names: Array
    """Of the workflows."""
    starts: Array
    """The number of each workflow's first node."""
    goal_words: Array
    """Two rows: a workflow, and the code of a word in its goal."""

    workflows: Array
    """By node, as are the next seven."""
    titles: Array
    types: Array
    signatures: Array
    vectors: Array
    hashed: Array
    roles: Array
    out_degrees: Array

    slot_nodes: Array
    slot_kinds: Array
    slot_degrees: Array

    edges: Array
    """Two rows of node numbers, as are the next three."""
    skips: Array
    """Two edges apart."""
    siblings: Array
    routes: Array

    @classmethod
    def of(cls, sketches: Sequence[Sketch]) -> Self:
        sizes = [len(sketch) for sketch in sketches]
        starts = np.cumsum([0, *sizes[:-1]])

        def joined(part: Callable[[Sketch], Array]) -> Array:
            return np.concatenate([part(sketch) for sketch in sketches])

        def pairs(relation: Callable[[Array], Array]) -> Array:
            found = (np.array(np.nonzero(relation(sketch.edges))) for sketch in sketches)
            return np.hstack([own + start for own, start in zip(found, starts, strict=True)])

        words = [(at, code(word)) for at, s in enumerate(sketches) for word in dict.fromkeys(s.texts.goal)]
        return cls(
            names=np.array([sketch.name for sketch in sketches]),
            starts=starts,
            goal_words=np.array(words, np.int64).reshape(-1, 2).T,
            workflows=np.repeat(np.arange(len(sketches)), sizes),
            titles=joined(lambda sketch: np.array(sketch.texts.titles)),
            types=joined(lambda sketch: sketch.types),
            signatures=joined(lambda sketch: sketch.signatures),
            vectors=joined(lambda sketch: sketch.texts.vectors),
            hashed=joined(lambda sketch: sketch.texts.hashed),
            roles=joined(lambda sketch: _roles(sketch.edges)),
            out_degrees=joined(lambda sketch: degree_marks(sketch.edges.sum(1))),
            slot_nodes=np.concatenate([s.slots.nodes + at for s, at in zip(sketches, starts, strict=True)]),
            slot_kinds=joined(lambda sketch: sketch.slots.kinds),
            slot_degrees=joined(lambda sketch: degree_marks(sketch.slot_degrees(sketch.edges))),
            edges=pairs(lambda edges: edges),
            skips=pairs(lambda edges: edges @ edges),
            siblings=pairs(lambda edges: _some(edges.T @ edges * (1 - np.eye(len(edges))))),
            routes=pairs(lambda edges: _some(closure(edges))),
        )

    def per_workflow(self, by_node: Array) -> Array:
        """Sums the rows of each workflow's nodes."""
        return np.add.reduceat(by_node, self.starts)


def _some(relation: Array) -> Array:
    """An even sample, as these relations can grow with the square of a workflow's size."""
    found = np.flatnonzero(relation)
    most = _MOST_ROUTES_PER_NODE * len(relation)
    kept = np.zeros(relation.size)
    kept[np.random.default_rng(0).permutation(found)[:most]] = 1
    return kept.reshape(relation.shape)


def _roles(edges: Array) -> Array:
    routes = closure(edges)
    parents, children, before, after = edges.sum(0), edges.sum(1), routes.sum(0), routes.sum(1)
    counts = np.minimum([parents, children], _MOST_COUNTED)
    return floats([parents == 0, children == 0, *counts, (before + 0.5) / (before + after + 1)]).T
