"""The shipped ranker: counts from public workflows, and boosted trees that the ONNX runtime evaluates."""

import threading
from pathlib import Path
from zipfile import ZipFile

from cachetools import cached

from edgewise_reasoner.ranking.arrays import Array, floats, sigmoid
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.questions import Question

SHIPPED = Path(__file__).with_name("prior.zip")
KINDS = ("canvas", "node")
STAGES = ("guess", "contest")


class Prior:
    def __init__(self, file: Path) -> None:
        import onnxruntime  # noqa: PLC0415 - slow to import

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        with ZipFile(file) as archive:
            self.memory = Memory.load(archive.read("memory.npz"))
            self.features = archive.read("features.txt").decode().splitlines()
            self._trees = {
                (kind, stage): onnxruntime.InferenceSession(archive.read(f"{kind}-{stage}.onnx"), options)
                for kind in KINDS
                for stage in STAGES
            }

    def chances(self, kind: str, question: Question) -> Array:
        """Each pair is scored by itself, and then again in the light of all those scores."""
        if not len(question.sources):
            return floats([])
        rows = question.rows(question.known)
        guess = self._ask(kind, "guess", rows)
        return self._ask(kind, "contest", question.with_contest(rows, guess))

    def _ask(self, kind: str, stage: str, rows: Array) -> Array:
        return sigmoid(self._trees[kind, stage].run(None, {"rows": rows})[0].ravel())


@cached({}, lock=threading.Lock())
def shipped_prior() -> Prior:
    return Prior(SHIPPED)
