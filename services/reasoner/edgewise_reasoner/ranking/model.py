"""What has been learnt from one tenant, and its stored form."""

import io
from collections import defaultdict
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, logit, sigmoid
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.network import Weights, predict
from edgewise_reasoner.ranking.questions import Question

_PANEL_BYTES = 500_000


@dataclass(frozen=True, slots=True)
class Panel:
    """Networks that answer one kind of question together."""

    networks: list[Weights]
    calibration: Array
    """The slope and offset that made their log odds true on workflows that they had not seen."""
    threshold: float
    """The chance from which suggesting an edge did more good than harm there, on a canvas with no edges."""

    def chances(self, question: Question) -> Array:
        slope, offset = self.calibration
        return sigmoid(slope * logit(predict(self.networks, question)) + offset)


@dataclass(frozen=True, slots=True)
class Model:
    memory: Memory
    panels: dict[str, Panel]
    """For a whole `canvas` and for one `node`. None are trained on a short history."""

    def dump(self) -> bytes:
        arrays = {f"memory//{field.name}": getattr(self.memory, field.name) for field in fields(Memory)}
        for kind, panel in self.panels.items():
            arrays |= {f"{kind}//calibration": panel.calibration, f"{kind}//threshold": panel.threshold}
            for number, weights in enumerate(panel.networks):
                arrays |= {f"{kind}/{number}/{name}": values for name, values in weights.items()}
        stored = io.BytesIO()
        np.savez_compressed(stored, allow_pickle=False, **arrays)
        return stored.getvalue()

    @classmethod
    def load(cls, stored: bytes) -> Self:
        parts: dict[str, dict[str, Weights]] = defaultdict(lambda: defaultdict(dict))
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            for key, values in arrays.items():
                kind, number, name = key.split("/")
                parts[kind][number][name] = values
        memory, panels = Memory(**parts.pop("memory")[""]), {}
        for kind, networks in parts.items():
            own = networks.pop("")
            panels[kind] = Panel(list(networks.values()), own["calibration"], float(own["threshold"]))
        return cls(memory, panels)

    @property
    def size(self) -> int:
        """In bytes, nearly."""
        remembered: int = sum(getattr(self.memory, field.name).nbytes for field in fields(Memory))
        return remembered + _PANEL_BYTES * len(self.panels)
