"""What the canvas says by itself: its ports and its labels."""

import re

import numpy as np

from edgewise_reasoner.ranking.arrays import (
    Array,
    Features,
    bag,
    best_over,
    floats,
    overlap,
    same,
    shares,
    unit_rows,
)
from edgewise_reasoner.ranking.sketch import Sketch

_TRAILING_NUMBER = re.compile(r"(\d{1,3})\D{0,2}$")


def port_features(sketch: Sketch) -> Features:
    inputs, size = sketch.inputs, len(sketch)
    typed = inputs.typed_fit @ inputs.owners
    named = shares(inputs.named_fit.T).T @ inputs.owners
    pairs = {
        "fit": inputs.fit @ inputs.owners,
        "no fit": floats(inputs.fit @ inputs.owners == 0),
        "typed fit": typed,
        "required fit": (inputs.typed_fit * inputs.required) @ inputs.owners,
        "share of fits": shares(inputs.typed_fit.T).T @ inputs.owners,
        "named fit": named,
        "share of inputs named": inputs.named_fit @ shares(inputs.owners.T).T,
        "typed fit back": typed.T,
        "named fit back": named.T,
    }
    nodes = {
        "inputs": inputs.owners.sum(0),
        "required": inputs.required @ inputs.owners,
        "outputs": sketch.output_counts,
        "outcomes": sketch.outcome_counts,
        "origin": sketch.is_origin,
        "external": sketch.is_external,
        "givers": (typed > 0).sum(0),
        "takers": (typed > 0).sum(1),
        "nodes": np.full(size, size),
        "origins": np.full(size, sketch.is_origin.sum()),
    }
    return Features(pairs, nodes)


def label_features(sketch: Sketch) -> Features:
    texts, size = sketch.texts, len(sketch)
    others = 1 - np.eye(size, dtype=np.float32)
    whole = [label + more for label, more in zip(texts.labels, texts.descriptions, strict=True)]
    gives = [label + more for label, more in zip(texts.labels, texts.outputs, strict=True)]
    takes = [words + more for words, more in zip(whole, texts.inputs, strict=True)]
    labels, words = bag(texts.labels), unit_rows(sketch.terms["words"].marks)
    rare = labels * np.interp(labels.sum(0), [1, 2, 3, 4], [0, 1, 0.4, 0])
    pairs = {
        "sense": words @ words.T * others,
        "label": overlap(texts.labels) * others,
        "text": overlap(whole) * others,
        "handover": overlap(gives + takes)[:size, size:] * others,
        "rare words": np.minimum(rare @ rare.T, 2) * others,
    }
    pairs["alike"] = pairs["sense"] + pairs["label"]
    return Features(pairs) | _among_peers(sketch, pairs) | _numbering(sketch)


def _among_peers(sketch: Sketch, similar: dict[str, Array]) -> Features:
    """Parallel branches repeat their types, and only the labels say which goes with which."""
    peers = same(sketch.types, sketch.types)
    counts, mean = peers.sum(1), shares(peers)
    closeness = np.minimum((similar["sense"] + similar["text"]) / 2 + np.eye(len(sketch)), 1)
    copies = (peers * np.exp(5 * (closeness - 1))).sum(1)
    alike = similar["alike"] + similar["handover"]
    _, firsts, groups = np.unique(sketch.types, return_index=True, return_inverse=True)
    pairs = {
        "same type": peers,
        "peer ratio": np.log(counts[None] / counts[:, None]),
        "copy ratio": np.log(copies[None] / copies[:, None]),
        "fan": np.log((sketch.output_counts[:, None] + sketch.outcome_counts[:, None] + 0.1) / copies[None]),
        "beyond types": alike - mean @ alike - alike @ mean.T + mean @ alike @ mean.T,
        "best source": alike - best_over(peers[firsts], alike)[groups],
        "best target": alike - best_over(peers[firsts], alike.T)[groups].T,
    }
    return Features(pairs, {"peers": counts, "copies": copies})


def _numbering(sketch: Sketch) -> Features:
    """Editors number the copies of a node as they are made: LLM, LLM 2."""
    found = map(_TRAILING_NUMBER.search, sketch.texts.titles)
    numbers = floats([int(match[1]) if match else 0 for match in found])
    peers = same(sketch.types, sketch.types)
    place = ((numbers[None] < numbers[:, None]) * peers).sum(1) / np.maximum(peers.sum(1) - 1, 1)
    place = np.where(peers.sum(1) > 1, place, 0.5)
    step, numbered = numbers[None] - numbers[:, None], np.outer(numbers > 0, numbers > 0)
    pairs = {
        "same number": numbered & (step == 0),
        "next number": step == 1,
        "number step": np.clip(step, -5, 5),
        "number gap": np.clip(abs(step), 0, 5),
        "place gap": abs(place[None] - place[:, None]),
    }
    return Features(pairs, {"number": numbers, "place": place})
