"""What a tenant's model says of one canvas."""

from collections.abc import Iterator

import numpy as np

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import Link
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.model import Model
from edgewise_reasoner.ranking.questions import Evidence
from edgewise_reasoner.ranking.sketching import Embed, sketch

MOST_NODES = 600
"""The evidence grows with the square of the canvas."""

_FAMILIAR_SHARE = 0.5
_CANVAS_COUNTS_FOR = 2
"""How many workflows the canvas's own reasons weigh as much as."""
_WORTH_LISTING = 0.02
_MOST_LISTED = 6
_MOST_LISTED_FOR_ONE = 18
_CLOSE = 0.05
_CLEAR = 0.7


class Experience:
    def __init__(self, flow: Flow, goal: str, about: str | None, model: Model, embed: Embed) -> None:
        steps = sorted(flow.steps, key=lambda step: step.id)
        self._ids = [step.id for step in steps]
        self._numbers = {node_id: number for number, node_id in enumerate(self._ids)}
        self._about = self._numbers[about] if about else None
        self._precedent = precedent = Precedent(sketch(flow, steps, goal, embed), model.memory)
        self._joined, self._met = precedent.type_record
        self._is_known = precedent.same_type.sum(0) > _CANVAS_COUNTS_FOR
        self.threshold: float | None = None
        """From which chance an edge is worth suggesting. None if only counts of types are used."""
        self._chances = self._joined / (self._met + _CANVAS_COUNTS_FOR) * precedent.sketch.allowed
        self._in_goal_order = np.zeros_like(self._chances)
        panel = model.panels.get("node" if about else "canvas")
        # A network knows nothing of a canvas whose types are mostly new to it.
        if panel and precedent.same_type.any(0).mean() >= _FAMILIAR_SHARE:
            evidence = Evidence(precedent)
            question = evidence.question(precedent.sketch.edges, self._about)
            self._chances = np.zeros_like(self._chances)
            self._chances[question.sources, question.targets] = panel.chances(question)
            self.threshold, self._in_goal_order = panel.threshold, evidence.features.pairs["next clause"]

    def chance(self, link: Link, by_canvas: float = 0) -> float:
        """`by_canvas` is the confidence that the canvas's own reasons give."""
        pair = self._pair(link)
        if self.threshold is not None:
            return float(self._chances[pair])
        chance = (self._joined[pair] + _CANVAS_COUNTS_FOR * by_canvas) / (
            self._met[pair] + _CANVAS_COUNTS_FOR
        )
        return float(min(chance, 1))

    def can_overrule(self, link: Link) -> bool:
        """Whether it has seen enough nodes of each of these two types to doubt a direct match."""
        return self.threshold is not None and bool(self._is_known[list(self._pair(link))].all())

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
        pair, memory = self._pair(link), self._precedent.memory
        said = []
        edge, likeness = self._precedent.closest_edge(*pair)
        if likeness > _CLOSE:
            source, target = memory.edges[:, edge]
            workflow = memory.names[memory.workflows[source]]
            said.append(f"It is like {memory.titles[source]} → {memory.titles[target]} in {workflow}.")
        if self._joined[pair] > 0:
            share = min(self._joined[pair] / self._met[pair], 1)
            met = int(self._met[pair])
            said.append(f"Saved workflows join {share:.0%} of such pairs of types (seen in {met}).")
        if self._in_goal_order[pair] > _CLEAR:
            said.append("The goal names them one after the other.")
        return " ".join(said)

    def _pair(self, link: Link) -> tuple[int, int]:
        return self._numbers[link[0]], self._numbers[link[1]]
