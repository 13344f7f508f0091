"""Small operations on arrays that the features share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(slots=True)
class Features:
    """By name: a matrix for each feature of a pair, and a vector for each feature of a node."""

    pairs: dict[str, Array] = field(default_factory=dict)
    nodes: dict[str, Array] = field(default_factory=dict)

    def __or__(self, other: Self) -> "Features":
        return Features(self.pairs | other.pairs, self.nodes | other.nodes)


def floats(values: object) -> Array:
    return np.asarray(values, dtype=np.float32)


def same(rows: Array, columns: Array) -> Array:
    return floats(rows[:, None] == columns[None])


def unit_rows(matrix: Array) -> Array:
    return floats(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9))


def shares(matrix: Array) -> Array:
    """Each row, scaled to sum to one."""
    return floats(matrix / np.maximum(matrix.sum(1, keepdims=True), 1e-30))


def sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))))


def logit(chances: Array) -> Array:
    chances = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(chances / (1 - chances)))


def bag(documents: Sequence[Sequence[str]]) -> Array:
    """A row for each document and a column for each word: whether it has that word."""
    columns: dict[str, int] = {}
    rows = [[columns.setdefault(word, len(columns)) for word in words] for words in documents]
    matrix = np.zeros((len(rows), len(columns)), np.float32)
    for row, present in enumerate(rows):
        matrix[row, present] = 1
    return matrix


def overlap(documents: Sequence[Sequence[str]]) -> Array:
    """Cosines, with each word weighed by its rarity among these documents."""
    words = bag(documents)
    weighed = unit_rows(words * np.log((len(documents) + 1) / words.sum(0)))
    return floats(weighed @ weighed.T)


def closure(edges: Array) -> Array:
    """Whether a route of one edge or more leads from the row to the column."""
    routes = floats(edges > 0)
    while not np.array_equal(longer := floats(routes + routes @ routes > 0), routes):
        routes = longer
    return routes


def best_over(groups: Array, values: Array) -> Array:
    """For each row of `groups`, the greatest of the rows of `values` that it marks, or zeros."""
    best = np.zeros((len(groups), values.shape[1]), np.float32)
    owners, members = np.nonzero(groups)
    if len(owners):
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        best[owners[starts]] = np.maximum.reduceat(values[members], starts)
    return best


def ranks(values: Array, axis: int) -> Array:
    """How many are lower along the axis. Equal values share a rank, so the order of nodes does not matter."""
    lines = values.T if axis == 0 else values
    found = floats([np.searchsorted(line, own) for line, own in zip(np.sort(lines), lines, strict=True)])
    return found.T if axis == 0 else found
