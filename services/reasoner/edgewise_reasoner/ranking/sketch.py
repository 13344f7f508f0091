"""A canvas reduced to the arrays that the ranker reads. Nodes are numbered in the order given."""

from dataclasses import dataclass

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, floats

DEGREES = 4
"""Edges at a node are counted as 0, 1, 2, or more."""


@dataclass(frozen=True, slots=True)
class Inputs:
    """The input ports of all the nodes. The matrices have a row for each node that might feed them."""

    owners: Array
    """A row for each port, which marks its node."""
    required: Array
    fit: Array
    typed_fit: Array
    """The fit is not owed to a type of `any`."""
    named_fit: Array


@dataclass(frozen=True, slots=True)
class Slots:
    """Edges into a node compete only within a slot: one for each nominal type, or else one for the node."""

    nodes: Array
    kinds: Array
    ports: Array
    """How many each has, and how many of them are required."""
    of_pair: Array


@dataclass(frozen=True, slots=True)
class Texts:
    titles: list[str]
    labels: list[list[str]]
    descriptions: list[list[str]]
    inputs: list[list[str]]
    outputs: list[list[str]]
    goal: list[str]
    clauses: Array
    """For each word of the goal, the number of its clause."""


@dataclass(frozen=True, slots=True)
class Terms:
    """One way to describe nodes, such as by their types or by their words."""

    codes: Array
    marks: Array
    """A row for each node, and a column for each code."""


@dataclass(frozen=True, slots=True)
class Sketch:
    types: Array
    terms: dict[str, Terms]
    is_origin: Array
    is_external: Array
    output_counts: Array
    outcome_counts: Array
    inputs: Inputs
    slots: Slots
    texts: Texts
    allowed: Array
    edges: Array
    reads: Array
    """The column has an expression, written by its author, that reads the row."""
    positions: Array
    """Not a number for a node that has none."""
    turns: Array
    """The order in which the nodes were added. Not a number if that is not known."""

    def __len__(self) -> int:
        return len(self.types)

    def slot_degrees(self, edges: Array) -> Array:
        return np.bincount(self.slots.of_pair.ravel(), edges.ravel(), len(self.slots.nodes))


def degree_marks(degrees: Array) -> Array:
    """A row for each degree, with a one in its column."""
    return floats(np.eye(DEGREES)[np.minimum(degrees, DEGREES - 1).astype(int)])
