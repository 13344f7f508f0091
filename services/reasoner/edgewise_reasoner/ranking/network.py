"""A network with one hidden layer that scores edges and, for `beliefs` to weigh them by, degrees.

For such a model, the gradient of the log likelihood at each score is the chance less the truth, so nothing
needs to be differentiated through the propagation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, floats, sigmoid
from edgewise_reasoner.ranking.beliefs import GROUPINGS, Scores, chances
from edgewise_reasoner.ranking.questions import Question
from edgewise_reasoner.ranking.sketch import DEGREES, degree_marks

Weights: TypeAlias = dict[str, Array]

_INPUTS = ("pairs", *GROUPINGS)
_USUAL_DEGREES = {"nodes": (-1, 1, 0, 0), "slots": (-1, 2, 0, 0), "gaps": (0, 0, -2, -2)}
_WIDEST_DEVIATION = 6
_ROUNDS = 6
_STOCKED_MASKS = 1024


@dataclass(frozen=True, slots=True)
class Regimen:
    batch: int
    epochs: int
    input_dropout: float
    decay: float
    rounds: int
    """Of propagation. With none, each edge is scored by itself and trained to beat its rivals."""
    hidden: int = 48
    hidden_dropout: float = 0.2
    rate: float = 0.006
    fewest_steps: int = 200
    most_steps: int = 800


def predict(networks: Sequence[Weights], question: Question) -> Array:
    """The chance of each pair's edge, by the mean scores of the networks."""
    each = [_forward(weights, _scaled(weights, question))[0] for weights in networks]
    edges = np.mean([scores.edges for scores in each], 0)
    degrees = {name: np.mean([scores.degrees[name] for scores in each], 0) for name in each[0].degrees}
    return chances(Scores(edges, degrees), question, _ROUNDS).edges if degrees else sigmoid(edges)


def fit(questions: Sequence[Question], regimen: Regimen, random: np.random.Generator) -> Weights:
    """By Adam, with weight decay and a rate that falls to zero."""
    scales = _scales(Question.joined([questions[at] for at in random.permutation(len(questions))[:500]]))
    questions = [_scaled(scales, question) for question in questions]
    weights, dropout = _initial(questions[0], regimen, random), _Dropout(questions[0], regimen, random)
    means, squares = ({name: values * 0 for name, values in weights.items()} for _ in range(2))
    steps = min(
        max(regimen.epochs * len(questions) // regimen.batch, regimen.fewest_steps), regimen.most_steps
    )
    for step in range(1, steps + 1):
        batch = Question.joined([questions[at] for at in random.integers(len(questions), size=regimen.batch)])
        rate = regimen.rate * (1 - step / steps)
        for name, gradient in _gradients(weights, batch, regimen, dropout).items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient * gradient - squares[name])
            decay = 0 if name.endswith("bias") else regimen.decay * weights[name]
            weights[name] -= rate * (means[name] / (np.sqrt(squares[name] / (1 - 0.99**step)) + 1e-6) + decay)
    return weights | scales


class _Dropout:
    """Picks its masks from a stock, which is far quicker than drawing each."""

    def __init__(self, example: Question, regimen: Regimen, random: np.random.Generator) -> None:
        layers = {name: (getattr(example, name).shape[1], regimen.input_dropout) for name in _INPUTS}
        layers["hidden"] = regimen.hidden, regimen.hidden_dropout
        self._random = random
        self._stock = {
            name: floats(random.random((_STOCKED_MASKS, width)) >= rate) / (1 - rate)
            for name, (width, rate) in layers.items()
        }

    def mask(self, layer: str, rows: int) -> Array:
        return self._stock[layer].take(self._random.integers(_STOCKED_MASKS, size=rows), 0)


def _gradients(weights: Weights, batch: Question, regimen: Regimen, dropout: _Dropout) -> Weights:
    inputs = {name: getattr(batch, name) for name in _INPUTS}
    batch = replace(batch, **{name: rows * dropout.mask(name, len(rows)) for name, rows in inputs.items()})
    mask = dropout.mask("hidden", len(batch.pairs))
    scores, hidden = _forward(weights, batch, mask)
    believed = chances(scores, batch, regimen.rounds) if regimen.rounds else _contest(scores.edges, batch)
    edge = floats(believed.edges - batch.truth)
    inner = np.outer(edge, weights["hidden to edge"]) * (hidden > 0) * mask
    found = {
        "pair": batch.pairs.T @ inner,
        "source": batch.nodes[batch.sources].T @ inner,
        "target": batch.nodes[batch.targets].T @ inner,
        "hidden bias": inner.sum(0),
        "hidden to edge": hidden.T @ edge,
        "pair to edge": batch.pairs.T @ edge,
        "edge bias": edge.sum(keepdims=True),
    }
    for name, degrees in believed.degrees.items():
        rows, groups = getattr(batch, name), GROUPINGS[name]
        error = floats(degrees) - degree_marks(np.bincount(getattr(batch, groups), batch.truth, len(rows)))
        found |= {name: rows.T @ error, f"{name} bias": error.sum(0)}
    return found


def _contest(logits: Array, batch: Question) -> Scores:
    """Half each edge's own chance, and half its share among the sources for its target."""
    odds, targets = np.exp(logits.clip(-20, 10).astype(float)), batch.targets
    share = odds / np.bincount(targets, odds)[targets] * np.bincount(targets, batch.truth)[targets]
    return Scores((sigmoid(logits) + share) / 2, {})


def _forward(weights: Weights, question: Question, mask: Array | float = 1.0) -> tuple[Scores, Array]:
    hidden = question.pairs @ weights["pair"] + weights["hidden bias"]
    hidden += (question.nodes @ weights["source"])[question.sources]
    hidden += (question.nodes @ weights["target"])[question.targets]
    hidden = np.maximum(hidden, 0) * mask
    scores = Scores(
        hidden @ weights["hidden to edge"] + question.pairs @ weights["pair to edge"] + weights["edge bias"],
        {
            name: getattr(question, name) @ weights[name] + weights[f"{name} bias"]
            for name in GROUPINGS
            if name in weights
        },
    )
    return scores, hidden


def _initial(example: Question, regimen: Regimen, random: np.random.Generator) -> Weights:
    hidden, groupings = regimen.hidden, GROUPINGS if regimen.rounds else {}

    def noise(rows: int) -> Array:
        return floats(random.normal(0, 0.3 / rows**0.5, (rows, hidden)))

    pairs, nodes = example.pairs.shape[1], example.nodes.shape[1]
    return {
        "pair": noise(pairs),
        "source": noise(nodes),
        "target": noise(nodes),
        "hidden bias": floats(np.zeros(hidden)),
        "hidden to edge": noise(hidden)[0],
        "pair to edge": floats(np.zeros(pairs)),
        "edge bias": floats([-2]),
        **{name: floats(np.zeros((getattr(example, name).shape[1], DEGREES))) for name in groupings},
        **{f"{name} bias": floats(_USUAL_DEGREES[name]) for name in groupings},
    }


def _scales(sample: Question) -> Weights:
    """A feature that never varied is ignored, as nothing was learnt about it."""
    scales: Weights = {}
    for name in _INPUTS:
        rows = getattr(sample, name)
        spread = rows.std(0, dtype=float)
        scales |= {f"{name} mean": rows.mean(0), f"{name} scale": floats((spread > 1e-6) / (spread + 0.05))}  # noqa: PLR2004
    return scales


def _scaled(scales: Weights, question: Question) -> Question:
    def scaled(name: str) -> Array:
        rows = (getattr(question, name) - scales[f"{name} mean"]) * scales[f"{name} scale"]
        return floats(rows.clip(-_WIDEST_DEVIATION, _WIDEST_DEVIATION))

    return replace(
        question, pairs=scaled("pairs"), nodes=scaled("nodes"), slots=scaled("slots"), gaps=scaled("gaps")
    )
