"""How often nodes of each description were joined. The counts are keyed by hash, and hold no text."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, closure, floats
from edgewise_reasoner.ranking.sketch import DEGREES, Sketch, degree_marks
from edgewise_reasoner.words import code

PAIRINGS = (
    ("type", "type"),
    ("ports", "ports"),
    ("operation", "operation"),
    ("label", "label"),
    ("type", "words"),
    ("words", "type"),
    ("words", "words"),
)
RELATIONS = ("workflows", "edges", "by chance", "routes", "skips", "siblings")
ROLES = ("root", "leaf", "parents", "children", "depth")
ANYTHING = np.array([code("")])
_MOST_COUNTED = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def keys_of(first: Array, second: Array) -> Array:
    """For each two codes, after broadcasting."""
    mixed = (first.astype(np.uint64) << np.uint64(32) | second.astype(np.uint64)) * _MIXER
    return np.asarray((mixed ^ mixed >> np.uint64(29)) * _MIXER >> np.uint64(32), np.uint32)


@dataclass(frozen=True, slots=True)
class Table:
    keys: Array
    """Sorted."""
    counts: Array
    """A row for each key, whose first column says in how many workflows it was seen."""

    @classmethod
    def summed(cls, parts: Sequence["Table"], fewest: int = 1) -> Self:
        keys, rows = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
        columns = np.concatenate([part.counts for part in parts]).T
        counts = floats([np.bincount(rows, column, len(keys)) for column in columns]).T
        is_kept = counts[:, 0] >= fewest
        return cls(keys[is_kept], counts[is_kept].astype(np.float16))

    def at(self, keys: Array) -> Array:
        """With one more axis, for the columns."""
        if not len(self.keys):
            return np.zeros((*keys.shape, self.counts.shape[1]), np.float32)
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return floats(self.counts[rows] * (self.keys[rows] == keys)[..., None])


@dataclass(frozen=True, slots=True)
class Memory:
    tables: dict[str, Table]

    @classmethod
    def of(cls, sketch: Sketch) -> Self:
        found = (*_pairs(sketch), *_nodes(sketch), _slots(sketch), _goal(sketch))
        return cls(
            {
                name: Table(keys.ravel(), floats(counts).reshape(-1, counts.shape[-1]))
                for name, keys, counts in found
            }
        )

    @classmethod
    def summed(cls, parts: Sequence["Memory"], fewest_for_words: int = 1, fewest: int = 1) -> Self:
        """What few workflows have is dropped. Most pairs of words are such, and say little."""
        return cls(
            {
                name: Table.summed(
                    [part.tables[name] for part in parts],
                    fewest_for_words if name in ("words words", "goal") else fewest,
                )
                for name in parts[0].tables
            }
        )

    def dump(self) -> bytes:
        stored = io.BytesIO()
        arrays = {
            f"{name}/{part}": getattr(table, part)
            for name, table in self.tables.items()
            for part in ("keys", "counts")
        }
        np.savez_compressed(stored, allow_pickle=False, **arrays)
        return stored.getvalue()

    @classmethod
    def load(cls, stored: bytes) -> Self:
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            names = {key.partition("/")[0] for key in arrays}
            return cls({name: Table(arrays[f"{name}/keys"], arrays[f"{name}/counts"]) for name in names})

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(table.keys.nbytes + table.counts.nbytes for table in self.tables.values())


def _pairs(sketch: Sketch) -> Iterator[tuple[str, Array, Array]]:
    edges, others = sketch.edges, 1 - np.eye(len(sketch), dtype=np.float32)
    rivals = floats(sketch.allowed | (edges > 0))
    by_chance = rivals * (edges.sum(0) + edges.sum(0).mean()) / 2 / np.maximum(rivals.sum(0), 1)
    relations = floats([others, edges, by_chance, closure(edges), edges @ edges, edges.T @ edges]) * others
    for views in PAIRINGS:
        first, second = (sketch.terms[view] for view in views)
        met, joined, expected, routes, skips, siblings = first.marks.T @ relations @ second.marks
        # Each workflow counts about once, however often it repeats a pair.
        copies = np.sqrt(np.maximum(met, 1))
        counts = [met > 0, joined / copies, expected / copies, routes / copies**2]
        if views[0] == views[1]:
            counts += [skips / copies, siblings / copies**2]
        yield " ".join(views), keys_of(first.codes[:, None], second.codes), np.stack(counts, -1)


def _nodes(sketch: Sketch) -> Iterator[tuple[str, Array, Array]]:
    edges, routes = sketch.edges, closure(sketch.edges)
    parents, children, before, after = edges.sum(0), edges.sum(1), routes.sum(0), routes.sum(1)
    degrees = np.minimum([parents, children], _MOST_COUNTED)
    roles = floats([parents == 0, children == 0, *degrees, (before + 0.5) / (before + after + 1)]).T
    traits = np.column_stack([np.ones(len(sketch)), roles, degree_marks(children)])
    for view, terms in sketch.terms.items():
        yield view, terms.codes.astype(np.uint32), terms.marks.T @ traits / terms.marks.sum(0)[:, None]


def slot_keys(sketch: Sketch) -> Array:
    """A row for each of three ways to describe the slots."""
    views = (sketch.terms[view] for view in ("ports", "type", "label"))
    owners = np.array([terms.codes[terms.marks.argmax(1)] + at for at, terms in enumerate(views)])
    return keys_of(owners[:, sketch.slots.nodes], sketch.slots.kinds)


def _slots(sketch: Sketch) -> tuple[str, Array, Array]:
    degrees = degree_marks(sketch.slot_degrees(sketch.edges))
    keys = slot_keys(sketch)
    counts = np.column_stack([np.ones(len(degrees)), degrees])
    return "slots", keys, np.broadcast_to(counts, (*keys.shape, DEGREES + 1))


def goal_keys(words: Array, subjects: Array) -> Array:
    """The last row and column stand for any word and any subject."""
    return keys_of(np.append(words, ANYTHING)[:, None], np.append(subjects, ANYTHING))


def _goal(sketch: Sketch) -> tuple[str, Array, Array]:
    """Which words go with each type, and with a slot of each kind that is left without an edge."""
    words = np.unique([code(word) for word in sketch.texts.goal])
    kinds, slots = np.unique(sketch.slots.kinds, return_inverse=True)
    unfed = np.bincount(slots, sketch.slot_degrees(sketch.edges) == 0) / np.bincount(slots)
    types = sketch.terms["type"].codes
    keys = goal_keys(words, np.append(types, kinds + 1))[: len(words) and None]
    counts = np.column_stack([np.ones(keys.shape[1]), np.concatenate([types * 0, unfed, [0]])])
    return "goal", keys, np.broadcast_to(counts, (*keys.shape, 2))
