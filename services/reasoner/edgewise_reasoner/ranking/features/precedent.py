"""What similar nodes were connected to before.

A *likeness* has a row for each remembered node and a column for each node of the canvas. Every figure here
is a count over the memory, in which a node counts for as much as it is like the one in question.
"""

from functools import cached_property

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats, same, shares
from edgewise_reasoner.ranking.memory import ROLES, Memory
from edgewise_reasoner.ranking.sketch import Sketch

_COMPARED = (("type", "type"), ("sense", "sense"), ("words", "words"), ("type", "words"), ("words", "type"))
_BATCH = 1024


class Precedent:
    def __init__(self, sketch: Sketch, memory: Memory, visible: Array | None = None) -> None:
        """`visible` marks the workflows to count. One that is being learnt from must not see itself."""
        self.sketch, self.memory = sketch, memory
        self.visible = floats(np.ones(len(memory.starts)) if visible is None else visible)
        counted = self.visible[memory.workflows, None]
        self.same_type = same(memory.types, sketch.types) * counted
        self.same_ports = same(memory.signatures, sketch.signatures) * counted
        sense = memory.vectors @ sketch.texts.vectors.T - 1
        words = memory.hashed @ sketch.texts.hashed.T - 1
        self._twins = np.exp(6 * (sense + words)) * counted
        likenesses = {
            "type": self.same_type + 0.003 * self.same_ports,
            "sense": np.exp(9 * sense) * (0.15 * counted + 0.85 * self.same_type),
            "words": np.exp(6 * words) * (0.3 * counted + 0.7 * self.same_ports),
        }
        self._like = {name: like / np.maximum(like.max(0), 1e-6) for name, like in likenesses.items()}
        self._present = {name: memory.per_workflow(like) for name, like in self._like.items()}
        self._sizes = floats(np.bincount(memory.workflows))[:, None]

    @cached_property
    def type_record(self) -> tuple[Array, Array]:
        """For each pair's types: in how many workflows an edge joined them, and how many had both."""
        memory = self.memory
        present = memory.per_workflow(self.same_type)
        # Where several nodes of a type could have been joined, each edge is shared among them.
        portions = self.same_type / np.maximum(present, 1).take(memory.workflows, 0)
        had = floats(present > 0)
        alone = floats(present == 1).sum(0) * same(self.sketch.types, self.sketch.types)
        return _over_pairs(memory.edges, portions, portions), had.T @ had - alone

    def closest_edge(self, source: int, target: int) -> tuple[int, float]:
        """The remembered edge that is most like this one, and how much, from 0 to 1."""
        sources, targets = self.memory.edges
        likeness = self._twins[sources, source] * self._twins[targets, target]
        return int(likeness.argmax()), float(likeness.max())

    def features(self) -> Features:
        memory, like = self.memory, self._like
        pairs: dict[str, Array] = {}
        for first, second in _COMPARED:
            edges, by_chance = self._count(memory.edges, first, second), self._by_chance(first, second)
            pairs[f"lift {first} {second}"] = _lift(edges, by_chance)
            if first != second:
                continue
            met = np.maximum(self._present[first].T @ self._present[first] - like[first].T @ like[first], 0)
            before = self._count(memory.routes, first, first)
            pairs[f"rate {first}"] = (edges + 0.1) / (met + 1)
            pairs[f"order {first}"] = (before + 0.5) / (before + before.T + 1)
            if first == "type":
                pairs["types met"] = np.log1p(met)
            elif first == "words":
                pairs["skip"] = _lift(self._count(memory.skips, first, first), by_chance)
                pairs["sibling"] = _lift(self._count(memory.siblings, first, first), by_chance)
        pairs["twin"] = np.log(_over_pairs(memory.edges, self._twins, self._twins) + 1e-6)
        nodes = self._habits()
        pairs["deeper"] = nodes["text depth"][None] - nodes["text depth"][:, None]
        return Features(pairs, nodes)

    def slot_habits(self) -> Array:
        """For each slot, the log chance of each number of edges into it."""
        memory, slots = self.memory, self.sketch.slots
        like = (self._like["type"] + self._like["words"])[memory.slot_nodes][:, slots.nodes]
        like *= same(memory.slot_kinds, slots.kinds) + 0.002
        return np.log(shares(like.T @ memory.slot_degrees + 0.1))

    def _count(self, pairs: Array, first: str, second: str) -> Array:
        return _over_pairs(pairs, self._like[first], self._like[second])

    def _by_chance(self, first: str, second: str) -> Array:
        """How many such edges there would be if each node had one, to any node of its workflow."""
        together = (self._present[first] / self._sizes).T @ self._present[second]
        itself = (self._like[first] / self._sizes[self.memory.workflows]).T @ self._like[second]
        return floats(np.maximum(together - itself, 0))

    def _habits(self) -> dict[str, Array]:
        memory, like = self.memory, self._like
        habits: dict[str, Array] = {}
        for name, weights in (("type", like["type"]), ("text", like["sense"] + like["words"])):
            means = (weights.T @ memory.roles + 0.5 * memory.roles.mean(0)) / (weights.sum(0)[:, None] + 0.5)
            habits |= {f"{name} {role}": column for role, column in zip(ROLES, means.T, strict=True)}
        degrees = np.log(shares((like["type"] + like["words"]).T @ memory.out_degrees + 0.1))
        habits |= {f"children {count}": column for count, column in enumerate(degrees.T)}
        size = len(self.sketch)
        habits["spare edges"] = np.full(size, (habits["text children"] - habits["text parents"]).mean())
        habits["leaves"] = np.full(size, habits["text leaf"].sum())
        return habits


def _over_pairs(pairs: Array, first: Array, second: Array) -> Array:
    """For each pair on the canvas, how many remembered pairs are like it. Batches stay in the CPU cache."""
    total = np.zeros((first.shape[1], second.shape[1]), np.float32)
    for at in range(0, pairs.shape[1], _BATCH):
        sources, targets = pairs[:, at : at + _BATCH]
        total += first.take(sources, 0).T @ second.take(targets, 0)
    return total


def _lift(seen: Array, by_chance: Array) -> Array:
    return floats(np.log((seen + 0.5) / (by_chance + 0.5)))
