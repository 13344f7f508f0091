"""How well suggested edges match the edges that people drew, by cross-validation.

It calls the code behind `POST /reason` directly, as saving and indexing the history would take longer than
all the rest. A language model takes part if the EDGEWISE_LLM_* settings name one.
"""

import argparse
import asyncio
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from drawn_graphs import graph_files, read_canvases, without_edges_at
from threadpoolctl import threadpool_limits

from edgewise.models.reasoning import ReasonOptions, Suggestion
from edgewise_core.analysis.completion import complete
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_platform.embedding import Embedder
from edgewise_platform.settings import Settings
from edgewise_reasoner.advice.adviser import Adviser
from edgewise_reasoner.learning.history import if_connected, sketches_of
from edgewise_reasoner.learning.models import Ranker
from edgewise_reasoner.learning.vectors import Vectors
from edgewise_reasoner.learning.verdicts import Verdicts
from edgewise_reasoner.ranking.training import train
from edgewise_reasoner.suggestions.answering import answer
from edgewise_reasoner.suggestions.reasoning import Case
from edgewise_reasoner.suggestions.wording import BANDS

FOLDS = 4
LOADING_SECONDS = 600
TYPES_ONLY, WITH_MODEL = "Types only", "Ranker and model"


class Claim(NamedTuple):
    band: str
    confidence: float
    is_right: bool


@dataclass
class Tally:
    """Of one engine on one fold."""

    drawn: int = 0
    completions: list[Claim] = field(default_factory=list)
    """One for each edge suggested on a canvas with none."""
    drops: list[Claim | None] = field(default_factory=list)
    """Each dropped node's best way in."""


@dataclass
class Engine:
    settings: Settings
    ranker: Ranker | None = None
    adviser: Adviser | None = None
    asked: int = 0
    answered_by_model: int = 0

    async def suggest(self, document: JsonObject, node_id: str | None = None) -> list[Suggestion]:
        canvas, options = Canvas.model_validate(document), ReasonOptions(node_id=node_id)
        ref, verdicts = VersionRef("unsaved", 0), Verdicts(canvas)
        case = Case(canvas, Catalog(), options, ref, "benchmark", self.settings, verdicts, self.ranker)
        reply = await answer(case, self.adviser, UUID(int=0))
        self.asked += 1
        self.answered_by_model += reply.engine == "llm"
        return reply.suggested_edges


async def examine(engine: Engine, canvas: JsonObject, tally: Tally) -> None:
    truth = {(edge["source"], edge["target"]) for edge in canvas["edges"]}

    def claim(said: Suggestion) -> Claim:
        return Claim(said.band, said.confidence, (said.source, said.target) in truth)

    tally.drawn += len(truth)
    tally.completions += map(claim, await engine.suggest(canvas | {"edges": []}))
    for dropped in sorted({target for _, target in truth}):
        ranked = await engine.suggest(without_edges_at(canvas, dropped), dropped)
        tally.drops.append(next((claim(said) for said in ranked if said.target == dropped), None))


def learnt(history: list[JsonObject], vectors: Vectors) -> Ranker:
    """As a tenant that saved these, in this order, would be."""
    sketches, catalog = [], Catalog()
    for document in reversed(history):
        if flow := if_connected(complete(Canvas.model_validate(document), catalog), catalog):
            sketches += sketches_of(document["name"], flow, vectors.embed)
    started = time.process_time()
    model = train(sketches)
    print(f"Trained on {len(history)} graphs in {time.process_time() - started:.0f} s of CPU", flush=True)
    return Ranker(model, vectors.embed)


def f1(*folds: Tally) -> float:
    right = sum(claim.is_right for fold in folds for claim in fold.completions)
    return 2 * right / sum(len(fold.completions) + fold.drawn for fold in folds)


def top_1(*folds: Tally) -> float:
    return fmean(claim is not None and claim.is_right for fold in folds for claim in fold.drops)


def claims_of(*folds: Tally) -> list[Claim]:
    return [claim for fold in folds for claim in (*fold.completions, *fold.drops) if claim]


def calibration_error(claims: list[Claim]) -> float:
    """The gap between confidence and truth in each tenth of the scale, weighed by its claims."""
    gaps: dict[int, float] = defaultdict(float)
    for claim in claims:
        gaps[int(claim.confidence * 10)] += claim.confidence - claim.is_right
    return sum(map(abs, gaps.values())) / max(len(claims), 1)


def report(results: dict[tuple[str, str], list[Tally]]) -> None:
    print("\n| Graphs | Engine | F1 (folds) | Top-1 (folds) | Calibration error |\n|" + "---|" * 5)
    claims: dict[str, list[Claim]] = defaultdict(list)
    for (graphs, engine), folds in results.items():
        claims[engine] += claims_of(*folds)
        figures = [
            f"{measure(*folds):.3f} ({min(map(measure, folds)):.2f} to {max(map(measure, folds)):.2f})"
            for measure in (f1, top_1)
        ]
        print(f"| {graphs} | {engine} | {' | '.join(figures)} | {calibration_error(claims_of(*folds)):.3f} |")
    print("\n| Engine | Band | Suggestions | Mean confidence | Right |\n|" + "---|" * 5)
    for engine, made in claims.items():
        for band in BANDS:
            if within := [claim for claim in made if claim.band == band]:
                said, right = fmean(c.confidence for c in within), fmean(c.is_right for c in within)
                print(f"| {engine} | {band} | {len(within):,} | {said:.2f} | {right:.2f} |")


async def cross_validate(
    file: Path, engines: dict[str, Engine], vectors: Vectors, folds: int, most: int | None
) -> dict[tuple[str, str], list[Tally]]:
    canvases = read_canvases(file)
    results: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for fold in range(folds):
        start, end = (len(canvases) * cut // FOLDS for cut in (fold, fold + 1))
        ranker = learnt(canvases[:start] + canvases[end:], vectors)
        for name, engine in engines.items():
            engine.ranker = None if name == TYPES_ONLY else ranker
            results[file.stem, name].append(tally := Tally())
            for canvas in canvases[start:end][:most]:
                await examine(engine, canvas, tally)
            print(f"{file.stem}, fold {fold + 1}, {name}: {f1(tally):.3f}, {top_1(tally):.3f}", flush=True)
    return results


async def main(files: list[Path], folds: int, most: int | None) -> None:
    settings = Settings()
    engines = {TYPES_ONLY: Engine(settings), "Ranker": Engine(settings)}
    results: dict[tuple[str, str], list[Tally]] = {}
    async with AsyncExitStack() as stack:
        vectors = await stack.enter_async_context(aclosing(Vectors(Embedder(settings))))
        if not await vectors.load(LOADING_SECONDS):
            sys.exit(f"The embedding model {vectors.name} could not be loaded.")
        if adviser := Adviser.if_configured(settings):
            engines[WITH_MODEL] = Engine(settings, adviser=await stack.enter_async_context(aclosing(adviser)))
        for file in files:
            results |= await cross_validate(file, engines, vectors, folds, most)
    report(results)
    if advised := engines.get(WITH_MODEL):
        print(f"\n{settings.llm_model} gave {advised.answered_by_model} of {advised.asked} answers.")
    else:
        print("\nNo language model is configured.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=graph_files, help="a .jsonl file, or a folder of them")
    parser.add_argument(
        "--folds", type=int, choices=range(1, FOLDS + 1), default=FOLDS, help="how many to run"
    )
    parser.add_argument("--most", type=int, help="test only so many graphs of each fold, for a slow model")
    given = parser.parse_args()
    with threadpool_limits(1, "blas"):  # as in the service
        asyncio.run(main(given.graphs, given.folds, given.most))
