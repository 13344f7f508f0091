"""Trains the ranker that Edgewise ships, on the workflows in a corpus."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import lightgbm
import numpy as np
from drawn_graphs import Drawn, read_corpus
from exercises import Example, exercises, public_memory
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType
from threadpoolctl import threadpool_limits

from edgewise_reasoner.ranking.arrays import Array, floats
from edgewise_reasoner.ranking.features.contest import contest_basis
from edgewise_reasoner.ranking.prior import KINDS, SHIPPED, STAGES
from edgewise_reasoner.ranking.questions import Question

_BOOSTING = {
    "objective": "binary",
    "num_leaves": 40,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.25,
    "max_bin": 63,
    "lambda_l2": 10,
    "extra_trees": True,
    "num_threads": 1,
    "force_col_wise": True,
    "verbose": -1,
}
_GUESSING = {"num_iterations": 200, "learning_rate": 0.08}
_CONTESTING = {"num_iterations": 450, "learning_rate": 0.045}
_PAIRS_KEPT = 50
"""Most pairs have no edge. About so many of a question's are kept, and weighted to stand for the rest."""


class _Lessons:
    """The questions of one kind."""

    def __init__(self) -> None:
        self.questions: list[Question] = []
        self._rows: list[Array] = []
        self._halves: list[int] = []
        self._random = np.random.default_rng(0)

    def add(self, example: Example, question: Question) -> None:
        self._rows.append(question.rows(question.known).astype(np.float16))
        self.questions.append(replace(question, known=contest_basis(question.known)))
        self._halves.append(example.family >> 8 & 1)

    def learnt(self) -> tuple[lightgbm.Booster, lightgbm.Booster]:
        """The second stage learns from guesses by trees that had not seen the workflow."""
        everything = range(len(self._rows))
        shares = [np.full(len(rows), min(1, _PAIRS_KEPT / len(rows)) ** 0.75) for rows in self._rows]
        guessers = [
            self._fit(_GUESSING, [at for at in everything if self._halves[at] != half], shares)
            for half in (0, 1, None)
        ]
        for at, question in enumerate(self.questions):
            guess = floats(guessers[self._halves[at]].predict(rows := floats(self._rows[at]), num_threads=1))
            self._rows[at] = question.with_contest(rows, guess).astype(np.float16)
            shares[at] = (15 * guess).clip(0.06, 1)
        return guessers[-1], self._fit(_CONTESTING, everything, shares)

    def _fit(self, regime: dict[str, float], numbers: Sequence[int], shares: list[Array]) -> lightgbm.Booster:
        parts = []
        for at in numbers:
            question = self.questions[at]
            truth = question.sketch.edges[question.sources, question.targets]
            share = np.maximum(shares[at], truth)
            is_kept = self._random.random(len(share)) < share
            parts.append((self._rows[at][is_kept], truth[is_kept], 1 / share[is_kept]))
        rows, truth, weights = (floats(np.concatenate(each)) for each in zip(*parts, strict=True))
        return lightgbm.train(_BOOSTING | regime, lightgbm.Dataset(rows, truth, weight=weights))


def _as_onnx(trees: lightgbm.Booster) -> bytes:
    """As a regressor, which gives the log odds."""
    text = trees.model_to_string().replace("=binary sigmoid:1", "=regression")
    plain = lightgbm.Booster(model_str=text.replace("[objective: binary]", "[objective: regression]"))
    model = convert_lightgbm(plain, "trees", [("rows", FloatTensorType([None, trees.num_feature()]))])
    return bytes(model.SerializeToString())


def train(drawn: Sequence[Drawn], file: Path) -> None:
    examples = [Example.of(each) for each in drawn]
    lessons = {kind: _Lessons() for kind in KINDS}
    for kind, example, question in exercises(examples):
        lessons[kind].add(example, question)
    parts = {
        "memory.npz": public_memory(examples).dump(),
        "features.txt": "\n".join(question.names()).encode(),
    }
    for kind in KINDS:
        trained = zip(STAGES, lessons.pop(kind).learnt(), strict=True)
        parts |= {f"{kind}-{stage}.onnx": _as_onnx(trees) for stage, trees in trained}
    with ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, 9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    with threadpool_limits(1, "blas"):
        train(read_corpus(parser.parse_args().corpus), SHIPPED)
