"""Learns a model by hiding edges from the tenant's workflows and asking for them back.

As a program, it takes a niceness, reads pickled sketches from standard input and writes out the model.
"""

import os
import pickle
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, logit, sigmoid
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.model import Model, Panel
from edgewise_reasoner.ranking.network import Regimen, fit, predict
from edgewise_reasoner.ranking.questions import Evidence, Question
from edgewise_reasoner.ranking.sketch import Sketch

FEWEST_WORKFLOWS = 12
"""With fewer, a network would learn their accidents. Counts of types serve instead."""

_REGIMENS = {
    "canvas": Regimen(batch=8, epochs=7, input_dropout=0.25, decay=1, rounds=3),
    "node": Regimen(
        batch=32, epochs=12, input_dropout=0.15, hidden_dropout=0.1, decay=1, rounds=0, rate=0.008
    ),
}
_FOLDS = 4
_MOST_DROPPED = 16
_HIDDEN_WORKFLOWS = 0.15
"""Hiding others too keeps a count from betraying, by being one short, that its own workflow had the edge."""
_WORTH_CALIBRATING = 0.05
_THRESHOLDS = 0.15, 0.5


def count(sketches: Sequence[Sketch]) -> Model:
    return Model(Memory.of(sketches), {})


def train(sketches: Sequence[Sketch]) -> Model:
    memory = Memory.of(sketches)
    random = np.random.default_rng(0)
    folds: dict[str, list[list[Question]]] = {kind: [[] for _ in range(_FOLDS)] for kind in _REGIMENS}
    for number, sketch in enumerate(sketches):
        visible = random.random(len(sketches)) > _HIDDEN_WORKFLOWS
        visible[number] = False
        for kind, question in _exercises(sketch, Evidence(Precedent(sketch, memory, visible)), random):
            if len(question.truth):
                folds[kind][number % _FOLDS].append(question)
    if not all(fold for own in folds.values() for fold in own):
        return Model(memory, {})
    return Model(memory, {kind: _panel(own, _REGIMENS[kind], random) for kind, own in folds.items()})


def _exercises(
    sketch: Sketch, evidence: Evidence, random: np.random.Generator
) -> Iterator[tuple[str, Question]]:
    def some_edges() -> Array:
        return np.asarray(sketch.edges * (random.random(sketch.edges.shape) < random.random()))

    for with_hints in (True, False):
        yield "canvas", evidence.question(sketch.edges * 0, with_hints=with_hints)
    yield "canvas", evidence.question(some_edges(), with_hints=bool(random.integers(2)))
    # A finished canvas lacks nothing, and the ranker must be able to say so.
    if random.random() < 1 / 4:
        yield "canvas", evidence.question(sketch.edges, with_hints=bool(random.integers(2)))
    dropped = random.permutation(len(sketch))[:_MOST_DROPPED]
    for node in dropped:
        edges = sketch.edges.copy()
        edges[node] = edges[:, node] = 0
        yield "node", evidence.question(edges, node, with_hints=bool(random.integers(2)))
    yield "node", evidence.question(some_edges(), dropped[0], with_hints=bool(random.integers(2)))


def _panel(folds: list[list[Question]], regimen: Regimen, random: np.random.Generator) -> Panel:
    """Each network is kept from one fold, which then shows how far it can be believed."""
    networks, answers = [], []
    for held_out in folds:
        networks.append(fit([q for fold in folds if fold is not held_out for q in fold], regimen, random))
        answers += [predict(networks[-1:], question) for question in held_out]
    truth = np.concatenate([question.truth for fold in folds for question in fold])
    raw = np.concatenate(answers)
    calibration = _calibration(logit(raw[raw > _WORTH_CALIBRATING]), truth[raw > _WORTH_CALIBRATING])
    is_blank = np.concatenate([np.full(len(q.truth), q.is_blank) for fold in folds for q in fold])
    return Panel(networks, calibration, _threshold(raw[is_blank], truth[is_blank]))


def _threshold(said: Array, truth: Array) -> float:
    """F1 is highest when exactly those edges are suggested whose chance is above half of that F1."""
    found = truth[np.argsort(-said)].cumsum()
    best_f1 = (2 * found / (np.arange(1, len(found) + 1) + truth.sum())).max(initial=0)
    return float(np.clip(best_f1 / 2, *_THRESHOLDS))


def _calibration(logits: Array, truth: Array) -> Array:
    """Platt's scaling, by Newton's method. With few answers to go by, it stays near no change."""
    unchanged, stiffness = np.array([1.0, 0.0]), 10
    inputs, line = np.column_stack([logits, np.ones(len(logits))]), unchanged
    for _ in range(50):
        said = sigmoid(inputs @ line)
        slope = inputs.T @ (said - truth) + stiffness * (line - unchanged)
        step = np.linalg.solve(inputs.T * said * (1 - said) @ inputs + stiffness * np.eye(2), slope)
        line = line - step.clip(-0.1, 0.1)
    return line


if __name__ == "__main__":
    os.nice(int(sys.argv[1]))
    sys.stdout.buffer.write(train(pickle.load(sys.stdin.buffer)).dump())  # noqa: S301 - from its own parent
