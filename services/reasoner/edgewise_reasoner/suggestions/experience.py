"""What the ranker says of one canvas."""

from collections.abc import Iterator

import numpy as np

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import Link
from edgewise_reasoner.ranking.arrays import Array
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.prior import Prior
from edgewise_reasoner.ranking.questions import Evidence
from edgewise_reasoner.ranking.sketching import sketch

MOST_NODES = 600
"""The evidence grows with the square of the canvas."""

_CANVAS_COUNTS_FOR = 2
"""How many workflows the canvas's own reasons weigh as much as."""
_WORTH_LISTING = 0.02
_MOST_LISTED = 6
_MOST_LISTED_FOR_ONE = 18
_LOWEST_THRESHOLD, _LIKELY = 0.17, 0.5
_REASONS = {
    "next clause": (0.7, "The goal names them one after the other."),
    "lift type type": (0.7, "Nodes of these types often follow each other."),
    "rare words": (1, "Their labels share a word that no other has."),
}
"""By feature: the value from which it is worth telling."""


class Experience:
    def __init__(self, flow: Flow, goal: str, about: str | None, prior: Prior, own: Memory | None) -> None:
        steps = sorted(flow.steps, key=lambda step: step.id)
        self._ids = [step.id for step in steps]
        self._numbers = {node_id: number for number, node_id in enumerate(self._ids)}
        self._about = self._numbers[about] if about else None
        precedent = Precedent(drawn := sketch(flow, steps, goal), prior.memory, own)
        question = Evidence(precedent).question(drawn.edges, self._about)
        chances = prior.chances("node" if about else "canvas", question)
        self._chances, self._known = question.matrix(chances), question.known.pairs
        self._met, self._joined = precedent.own_records["type"][:2]
        self.threshold = _threshold(chances, drawn.edges)
        """From which chance an edge is worth suggesting."""

    def chance(self, link: Link) -> float:
        return float(self._chances[self._pair(link)])

    def by_own_workflows(self, link: Link, by_canvas: float) -> float:
        """The canvas's own confidence, moved by how often the tenant joined these types."""
        pair = self._pair(link)
        joined, met = float(self._joined[pair]), float(self._met[pair])
        return min((joined + _CANVAS_COUNTS_FOR * by_canvas) / (met + _CANVAS_COUNTS_FOR), 1)

    def likely_links(self) -> Iterator[Link]:
        chances, about = self._chances, self._about
        most = _MOST_LISTED if about is None else _MOST_LISTED_FOR_ONE
        for target, column in enumerate(chances.T):
            is_open_to_all = about is None or about == target
            # Someone who asks about one node is owed an answer, however unsure.
            floor = 0 if target == about else _WORTH_LISTING
            for source in np.argsort(-column, kind="stable")[:most] if is_open_to_all else np.array([about]):
                if column[source] > floor:
                    yield self._ids[source], self._ids[target]

    def explain(self, link: Link) -> str:
        pair = self._pair(link)
        said = [reason for name, (least, reason) in _REASONS.items() if self._known[name][pair] >= least]
        if self._known["rightward"][pair] > 0 and self._known["right, place among sources"][pair] == 0:
            said.append("They are next to each other on the canvas.")
        if self._joined[pair] > 0:
            share, met = min(self._joined[pair] / self._met[pair], 1), int(self._met[pair])
            said.append(f"Saved workflows join {share:.0%} of such pairs of types (seen in {met}).")
        return " ".join(said)

    def _pair(self, link: Link) -> tuple[int, int]:
        return self._numbers[link[0]], self._numbers[link[1]]


def _threshold(chances: Array, edges: Array) -> float:
    """F1 is highest when exactly those edges are suggested whose chance is above half of that F1.

    The more of the canvas is connected, the less a guess is worth.
    """
    found = np.sort(chances)[::-1].cumsum()
    best_f1 = (2 * found / (np.arange(1, len(found) + 1) + chances.sum())).max(initial=0)
    connected = (edges.any(0) | edges.any(1)).mean()
    return float(max(best_f1 / 2, _LOWEST_THRESHOLD, _LIKELY * connected))
