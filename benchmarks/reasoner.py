"""How well suggested edges match the edges that people drew, by cross-validation.

Each fold gets a ranker that was trained without it. The benchmark calls the code behind `POST /reason`
directly. A language model takes part if the EDGEWISE_LLM_* settings name one.
"""

import argparse
import asyncio
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack, aclosing
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from drawn_graphs import Drawn, read_corpus, without_edges
from threadpoolctl import threadpool_limits
from train_prior import train

from edgewise.models.reasoning import ReasonOptions, Suggestion
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import VersionRef
from edgewise_platform.settings import Settings
from edgewise_reasoner.advice.adviser import Adviser
from edgewise_reasoner.learning.history import if_connected, memory_of
from edgewise_reasoner.learning.verdicts import Verdicts
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.prior import Prior
from edgewise_reasoner.suggestions.answering import answer
from edgewise_reasoner.suggestions.reasoning import Case

FOLDS = 4
ADDED_FROM = 0.7
"""What `auto_reason` adds by default."""


class Claim(NamedTuple):
    confidence: float
    is_right: bool


@dataclass
class Tally:
    """Of one engine on one source."""

    workflows: int = 0
    drawn: int = 0
    completions: list[Claim] = field(default_factory=list)
    """One for each edge suggested on a canvas with none."""
    drops: list[Claim] = field(default_factory=list)
    """Each dropped node's best way in."""
    by_model: int = 0

    def figures(self) -> list[str]:
        added = [claim.is_right for claim in self.completions if claim.confidence >= ADDED_FROM]
        right = sum(claim.is_right for claim in self.completions)
        return [
            f"{2 * right / (len(self.completions) + self.drawn):.3f}",
            f"{fmean(claim.is_right for claim in self.drops):.3f}",
            f"{fmean(added or [0]):.2f} of {len(added):,}",
            f"{calibration_error(self.completions + self.drops):.3f}",
        ]


@dataclass(frozen=True)
class Engine:
    settings: Settings
    prior: Prior
    memory: Memory | None = None
    adviser: Adviser | None = None

    async def examine(self, canvas: Canvas, tally: Tally) -> None:
        truth = {(edge.source, edge.target) for edge in canvas.edges}
        routes = {edge.route for edge in canvas.edges}

        def claim(said: Suggestion) -> Claim:
            """An edge that names an outcome is right only if its author drew it from that one."""
            if said.outcome:
                return Claim(said.confidence, (said.source, said.outcome, said.target) in routes)
            return Claim(said.confidence, (said.source, said.target) in truth)

        tally.workflows += 1
        tally.drawn += len(truth)
        tally.completions += map(claim, await self._suggest(without_edges(canvas), None, tally))
        for dropped in sorted({target for _, target in truth}):
            ranked = await self._suggest(without_edges(canvas, dropped), dropped, tally)
            ways_in = (claim(said) for said in ranked if said.target == dropped)
            tally.drops.append(next(ways_in, Claim(0, is_right=False)))

    async def _suggest(self, canvas: Canvas, node_id: str | None, tally: Tally) -> list[Suggestion]:
        given = ReasonOptions(node_id=node_id), VersionRef("unsaved", 0), "benchmark", self.settings
        case = Case(canvas, Catalog(), *given, Verdicts(canvas), self.memory, prior=lambda: self.prior)
        reply = await answer(case, self.adviser, UUID(int=0))
        tally.by_model += reply.engine == "llm"
        return reply.suggested_edges


def calibration_error(claims: list[Claim]) -> float:
    """The gap between confidence and truth in each tenth of the scale, weighed by its claims."""
    gaps: dict[int, float] = defaultdict(float)
    for claim in claims:
        gaps[int(claim.confidence * 10)] += claim.confidence - claim.is_right
    return sum(map(abs, gaps.values())) / len(claims)


def overruling(adviser: Adviser) -> Adviser:
    """It shares the other's answers, so the model is asked once."""
    bolder = copy(adviser)
    bolder.overrules = True
    return bolder


def history_of(drawn: list[Drawn]) -> Memory | None:
    return memory_of([flow for each in drawn if (flow := if_connected(each.canvas, Catalog()))])


async def main(given: argparse.Namespace) -> None:
    settings, corpus = Settings(), read_corpus(given.corpus)
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    async with AsyncExitStack() as stack:
        folder = given.priors or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if adviser := Adviser.if_configured(settings):
            await stack.enter_async_context(aclosing(adviser))
        for fold in range(given.folds):
            seen = [each for each in corpus if each.family % FOLDS != fold]
            if not (file := folder / f"prior{fold}.zip").exists():
                train(seen, file)
            prior = Prior(file)
            for source in given.sources or dict.fromkeys(each.source for each in corpus):
                history = history_of([each for each in seen if each.source == source])
                engines = {"None": Engine(settings, prior), "Yes": Engine(settings, prior, history)}
                if adviser:
                    engines["None, with the model"] = Engine(settings, prior, None, adviser)
                    engines["None, overruled by the model"] = Engine(
                        settings, prior, None, overruling(adviser)
                    )
                unseen = [each for each in corpus if each.family % FOLDS == fold and each.source == source]
                for name, engine in engines.items():
                    for each in unseen[: given.most]:
                        await engine.examine(each.canvas, tallies[source, name])
    print("| Workflows | History | F1 | Top-1 | Right of those added | Calibration error |\n|" + "---|" * 6)
    for (source, name), tally in tallies.items():
        print(f"| {source}, {tally.workflows} | {name} | {' | '.join(tally.figures())} |")
    if adviser:
        print(f"\n{settings.llm_model} gave {sum(each.by_model for each in tallies.values())} answers.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument(
        "--folds", type=int, choices=range(1, FOLDS + 1), default=FOLDS, help="how many to run"
    )
    parser.add_argument("--most", type=int, help="test only so many workflows of each source in each fold")
    parser.add_argument("--sources", nargs="+", help="test only these")
    parser.add_argument(
        "--priors", type=Path, help="a folder in which to keep each fold's ranker for next time"
    )
    with threadpool_limits(1, "blas"):  # as in the service
        asyncio.run(main(parser.parse_args()))
