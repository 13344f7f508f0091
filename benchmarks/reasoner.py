"""How well suggested edges match the edges that people drew, by cross-validation through the API.

Takes a folder of .jsonl files with a graph on each line: its `id`, `goal`, `edges` as pairs of ids, and
`nodes` with `id`, `type`, `label`, `description`, `inputs` and `outputs`. Starts its own installation, which
has a language model if the EDGEWISE_LLM_* settings name one.
"""

import argparse
import asyncio
import json
import os
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

from hosted import index_caught_up, scratch_home
from scaling import timed

from edgewise import Client
from edgewise.calls.suggestions import Options
from edgewise_core.values import JsonObject

FOLDS = 4
TIMED_NODES = 50
ROUNDS = 21
BANDS = ("perfect", "good", "possible", "poor")
ENGINES: dict[str, Options] = {
    "Types only": {"use_history": False, "use_model": False},
    "Ranker": {"use_model": False},
}
if os.environ.get("EDGEWISE_LLM_MODEL"):
    ENGINES["Ranker and model"] = {}


@dataclass
class Tally:
    right: int = 0
    proposed: int = 0
    drawn: int = 0
    hits: list[bool] = field(default_factory=list)
    claims: list[tuple[str, float, bool]] = field(default_factory=list)
    """The band, confidence and truth of each edge of a completion, and of each dropped node's best way in."""
    by_model: list[bool] = field(default_factory=list)

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.proposed + self.drawn)


def as_canvas(graph: JsonObject) -> JsonObject:
    nodes = [
        {name: node[name] for name in ("id", "label", "description")}
        | {"type": f"x.{node['type']}", "ports": {side: node[side] for side in ("inputs", "outputs")}}
        for node in graph["nodes"]
    ]
    edges = [{"source": source, "target": target} for source, target in graph["edges"]]
    return {"name": graph["id"], "description": graph["goal"], "nodes": nodes, "edges": edges}


def without(canvas: JsonObject, node_id: str) -> JsonObject:
    return canvas | {"edges": [edge for edge in canvas["edges"] if node_id not in edge.values()]}


async def examine(client: Client, canvas: JsonObject, options: Options, tally: Tally) -> None:
    truth = {(edge["source"], edge["target"]) for edge in canvas["edges"]}
    reply = await client.reason(canvas | {"edges": []}, **options)
    claims = [(s.band, s.confidence, (s.source, s.target) in truth) for s in reply.suggested_edges]
    tally.right += sum(is_right for *_, is_right in claims)
    tally.proposed += len(claims)
    tally.drawn += len(truth)
    tally.by_model.append(reply.engine == "llm")
    for dropped in sorted({target for _, target in truth}):
        reply = await client.reason(without(canvas, dropped), **(options | {"node_id": dropped}))
        best = next((found for found in reply.suggested_edges if found.target == dropped), None)
        tally.hits.append(best is not None and (best.source, dropped) in truth)
        tally.by_model.append(reply.engine == "llm")
        claims += [(best.band, best.confidence, tally.hits[-1])] if best else []
    tally.claims += claims


async def taught(admin: Client, canvases: list[JsonObject]) -> Client:
    """A new tenant that has saved and learnt these."""
    client = Client(admin.url, (await admin.create_tenant("benchmark")).api_key, timeout=600)
    for canvas in canvases:
        await client.create_workflow(canvas)
    started = time.perf_counter()
    learnt = await client.learn()
    print(f"Learnt {learnt.workflows} workflows in {time.perf_counter() - started:.0f} s", flush=True)
    return client


def calibration_error(claims: list[tuple[str, float, bool]]) -> float:
    """The gap between confidence and truth in each tenth of the scale, weighed by its claims."""
    gaps: dict[int, float] = defaultdict(float)
    for _, confidence, is_right in claims:
        gaps[int(confidence * 10)] += confidence - is_right
    return sum(map(abs, gaps.values())) / len(claims)


def report(results: dict[tuple[str, str], list[Tally]]) -> None:
    print(
        "\n| Graphs | Engine | F1 (folds) | Top-1 (folds) | Calibration error | By the model |\n|"
        + "---|" * 6
    )
    claims: dict[str, list[tuple[str, float, bool]]] = defaultdict(list)
    for (name, engine), folds in results.items():
        f1 = 2 * sum(t.right for t in folds) / sum(t.proposed + t.drawn for t in folds)
        f1s, tops = [t.f1 for t in folds], [fmean(t.hits) for t in folds]
        own = [claim for t in folds for claim in t.claims]
        claims[engine] += own
        print(
            f"| {name} | {engine} | {f1:.3f} ({min(f1s):.2f} to {max(f1s):.2f}) "
            f"| {fmean(hit for t in folds for hit in t.hits):.3f} ({min(tops):.2f} to {max(tops):.2f}) "
            f"| {calibration_error(own):.3f} | {fmean(used for t in folds for used in t.by_model):.0%} |"
        )
    print("\n| Engine | Band | Suggestions | Mean confidence | Right |\n|" + "---|" * 5)
    for engine, made in claims.items():
        for band in BANDS:
            if within := [claim for claim in made if claim[0] == band]:
                said, right = fmean(claim[1] for claim in within), fmean(claim[2] for claim in within)
                print(f"| {engine} | {band} | {len(within):,} | {said:.2f} | {right:.2f} |")


async def cost(client: Client, unseen: list[JsonObject]) -> str:
    """A chain of real nodes. Each round renames one, then saves the canvas and asks about that node."""
    drawn = [node for canvas in unseen for node in canvas["nodes"] if all(node["ports"].values())]
    nodes = [node | {"id": f"n{number}"} for number, node in enumerate(drawn[:TIMED_NODES])]
    edges = [{"source": a["id"], "target": b["id"]} for a, b in pairwise(nodes)]
    saves, suggestions = [], []
    for number in range(ROUNDS):
        dropped = nodes[number + 1]
        dropped["label"] += " again"
        canvas = without({"nodes": nodes, "edges": edges}, dropped["id"])
        await index_caught_up(client)
        question = canvas | {"node_id": dropped["id"], "use_model": False}
        suggestions.append(await timed(client, "POST", "/reason", question))
        saves.append(await timed(client, "PUT", "/workflows/timed", canvas))
    asked, saved = median(suggestions), median(saves)
    return f"{len(nodes)} nodes, {asked:.0f} ms a suggestion, or {asked / saved:.1f} saves of {saved:.0f} ms"


async def main(admin: Client, files: list[Path], folds: int, most: int | None) -> None:
    results: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    costs = []
    async with admin:
        for file in files:
            canvases = [as_canvas(json.loads(line)) for line in file.read_bytes().splitlines() if line]
            random.Random(0).shuffle(canvases)  # noqa: S311 - the same folds in every run
            for fold in range(folds):
                start, end = (len(canvases) * edge // FOLDS for edge in (fold, fold + 1))
                async with await taught(admin, canvases[:start] + canvases[end:]) as client:
                    for engine, options in ENGINES.items():
                        results[file.stem, engine].append(tally := Tally())
                        for canvas in canvases[start:end][:most]:
                            await examine(client, canvas, options, tally)
                    if fold == 0:
                        costs.append(f"With {file.stem} learnt: {await cost(client, canvases[start:end])}.")
    report(results)
    print("", *costs, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, help="a .jsonl file, or a folder of them")
    parser.add_argument(
        "--folds", type=int, choices=range(1, FOLDS + 1), default=FOLDS, help="how many to run"
    )
    parser.add_argument("--most", type=int, help="test only so many graphs of each fold, for a slow model")
    given = parser.parse_args()
    found = [given.graphs] if given.graphs.is_file() else sorted(given.graphs.glob("*.jsonl"))
    if not found:
        parser.error(f"there is no .jsonl file in {given.graphs}")
    with scratch_home() as hosted, hosted.up():
        asyncio.run(main(hosted.client(), found, given.folds, given.most))
