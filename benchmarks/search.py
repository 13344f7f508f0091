"""How well search answers labelled questions, and how it holds up as a library grows.

Starts its own installations, with no language model. Compare times only within one run.
"""

import argparse
import asyncio
import json
import random
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from hosted import scratch_home

from edgewise import Client
from edgewise.models.queries import EdgeResult
from edgewise_core.values import JsonObject

QUESTIONS = 30
EDITS = 10
NODES, EDGES = 26, 50
FILTERS: dict[str, JsonObject] = {
    "none": {},
    "50% by confidence": {"confidence_floor": 0.5},
    "20% by type": {"relation_type": "dependency"},
    "5% by confidence": {"confidence_floor": 0.95},
    "1% by confidence": {"confidence_floor": 0.99},
    "0.1% by confidence": {"confidence_floor": 0.999},
}
TYPES = ("data-flow", "dependency", "conditional", "parallel", "transformation")
VERBS = """
    approve archive calculate cancel classify compare download encrypt escalate export fetch forecast inspect
    merge notify pay print publish refund reject renew review schedule sign store summarise translate verify
""".split()  # noqa: SIM905
QUALITIES = "overdue new foreign duplicate urgent monthly draft disputed".split()  # noqa: SIM905
THINGS = """
    invoice contract patient prescription shipment parcel mortgage payslip ticket complaint order booking
    flight photo video article recipe lesson exam certificate passport visa permit claim policy donation grant
    budget timesheet vacancy candidate supplier warehouse vehicle meter tariff lease repair recall survey
    subscription licence backup release incident sample diagnosis referral menu harvest
""".split()  # noqa: SIM905


async def indexed(client: Client) -> None:
    while (await client.get_index_status()).pending:  # noqa: ASYNC110 - it is another process's work
        await asyncio.sleep(0.5)


async def accuracy(client: Client, corpus: Path) -> None:
    """`corpus` has the workflows in `n8n/`, and `questions.jsonl`."""
    files = sorted((corpus / "n8n").iterdir())
    ids = {file.name: (await client.import_file(file.read_bytes())).workflow_id for file in files}
    await indexed(client)
    marks = defaultdict(list)
    for line in (corpus / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        marks[row["kind"] if row["expected"] else "unanswerable"].append(await is_right(client, ids, row))
    print(f"| Questions about {len(files)} workflows | Right |\n|---|---|")
    for kind, right in sorted(marks.items()):
        print(f"| {kind} | {mean(right):.2f} ({sum(right)} of {len(right)}) |")


async def is_right(client: Client, ids: dict[str, str], row: JsonObject) -> bool:
    if row["kind"] == "workflow":
        answer = await client.query(row["question"], search_type="workflows", top_k=5)
        return not {result.id for result in answer.results}.isdisjoint(map(ids.get, row["expected"]))
    answer = await client.query(row["question"], workflow_id=ids[row["file"]], search_type="edges", top_k=200)
    found = [(each.source_name, each.target_name) for each in answer.results if isinstance(each, EdgeResult)]
    expected = set(map(tuple, row["expected"]))
    return bool(expected.intersection(found[:1])) if row["kind"] == "edge" else set(found) == expected


def step(chooser: random.Random, things: list[str]) -> str:
    return f"{chooser.choice(VERBS)} {chooser.choice(QUALITIES)} {chooser.choice(things)}"


def workflow(number: int) -> JsonObject:
    """About a few things, as real ones are. Hardly any two edges in a library have the same text."""
    chooser = random.Random(number)  # noqa: S311
    things = chooser.sample(THINGS, 4)
    nodes = [{"id": f"n{each}", "type": "process", "label": step(chooser, things)} for each in range(NODES)]
    pairs = [(source, target) for target in range(NODES) for source in range(max(target - 4, 0), target)]
    edges = [
        {
            "source": f"n{source}",
            "target": f"n{target}",
            "relation_type": chooser.choice(TYPES),
            "relation_wording": {"confidence": round(chooser.random(), 4)},
        }
        for source, target in chooser.sample(pairs, EDGES)
    ]
    return {"name": " and ".join(things), "nodes": nodes, "edges": edges}


async def fill(client: Client, relations: int) -> None:
    for number in range(relations // EDGES):
        await client.save_workflow(f"w{number}", workflow(number))
    await indexed(client)


async def at_scale(libraries: dict[int, Client]) -> None:
    """The libraries take turns, so that whatever else the machine does slows them alike."""
    chooser = random.Random(0)  # noqa: S311
    questions = [
        f"where do we {step(chooser, THINGS)}s after the {chooser.choice(THINGS)} arrives"
        for _ in range(QUESTIONS)
    ]
    print("\n| Filter |", *(f"{size:,}: ms | recall@10 |" for size in libraries), "Time ratio |")
    print("|---" * (2 + 2 * len(libraries)) + "|")
    for name, filters in FILTERS.items():
        times, recalls = defaultdict(list), defaultdict(list)
        for question in questions:
            for size, client in libraries.items():
                started = time.perf_counter()
                answer = await client.query(question, search_type="edges", **filters)
                times[size].append(1000 * (time.perf_counter() - started))
                exact = await client.query(question, search_type="edges", exact=True, **filters)
                found, wanted = ({(r.workflow_id, r.id) for r in each.results} for each in (answer, exact))
                if wanted:
                    recalls[size].append(len(found & wanted) / len(wanted))
        cells = (f"{median(times[size]):.0f} | {mean(recalls[size] or [1]):.3f} |" for size in libraries)
        print(
            f"| {name} |",
            *cells,
            f"{median(times[max(times)]) / median(times[min(times)]):.2f} |",
            flush=True,
        )
    for size, client in libraries.items():
        delays = [await until_searchable(client, number) for number in range(EDITS)]
        print(f"\nAt {size:,}, an edit is found after {median(delays):.0f} ms ({max(delays):.0f} at most).")


async def until_searchable(client: Client, number: int) -> float:
    """From a save's reply until a search of the library has found the renamed node by meaning."""
    canvas, label = workflow(number), f"Tune piano {time.time_ns() % 10**6}"
    canvas["nodes"][0]["label"] = label
    await client.save_workflow(f"w{number}", canvas)
    started = time.perf_counter()
    while True:
        answer = await client.query("musical instrument", search_type="entities", top_k=200)
        if any(getattr(result, "name", None) == label for result in answer.results):
            return 1000 * (time.perf_counter() - started)


async def main(corpus: Path | None, sizes: list[int]) -> None:
    if corpus:
        with scratch_home() as hosted, hosted.up():
            async with hosted.client() as client:
                await accuracy(client, corpus)
    with ExitStack() as stack:
        libraries = {}
        for size in sizes:
            hosted = stack.enter_context(scratch_home())
            stack.enter_context(hosted.up())
            libraries[size] = hosted.client()
            await fill(libraries[size], size)
        if libraries:
            await at_scale(libraries)
        for client in libraries.values():
            await client.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder with n8n/ and questions.jsonl")
    parser.add_argument(
        "--relations", nargs="*", type=int, default=[10_000, 100_000], help="sizes of library"
    )
    options = parser.parse_args()
    asyncio.run(main(options.corpus, options.relations))
