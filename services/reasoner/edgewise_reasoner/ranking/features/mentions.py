"""Where one node's texts speak of another, and which nodes are about the same thing."""

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, bag, floats, overlap, same
from edgewise_reasoner.ranking.sketch import Sketch
from edgewise_reasoner.words import fragments


def mention_features(sketch: Sketch) -> Features:
    texts = sketch.texts
    others = 1 - np.eye(len(sketch), dtype=np.float32)
    mentioned = others * (
        sum(
            _found_in(names, places)
            for names in (texts.labels, texts.outputs)
            for places in (texts.descriptions, texts.inputs)
        )
        + _found_in(texts.inputs, texts.descriptions).T
    )
    spelling = overlap([fragments(title) for title in texts.titles]) * others
    everything = [a + b + c for a, b, c in zip(texts.labels, texts.descriptions, texts.inputs, strict=True)]
    # Nodes of one type share words because they do the same job, which says little about their branch.
    kinship = (spelling + overlap(everything)) * (1 - same(sketch.types, sketch.types))
    closest = kinship.max(0)
    pairs = {
        "mentioned": mentioned,
        "mentioned back": mentioned.T,
        "spelling": spelling,
        "kinship, among sources": kinship - closest,
        "kinship, among targets": kinship - closest[:, None],
        "closest kin": kinship**2 / (np.outer(closest, closest) + 0.02),
        "kin in common": kinship @ kinship * others,
    }
    return Features(pairs)


def _found_in(names: list[list[str]], places: list[list[str]]) -> Array:
    """How much of the row's name the column's text has. A word counts for less, the more nodes have it."""
    named, placed = np.split(bag(names + places), 2)
    rarity = 1 / np.maximum(np.maximum(named, placed).sum(0) - 1, 1)
    return floats((named * rarity) @ placed.T / np.sqrt(np.maximum(named.sum(1, keepdims=True), 1)))
