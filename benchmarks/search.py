"""How well search answers labelled questions, and how it holds up as a library grows.

Starts its own installations, with no language model. Compare times only within one run.
"""

import argparse
import asyncio
import json
import math
import operator
import random
import secrets
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from statistics import mean, median

import library_questions
from hosted import Hosted, index_caught_up, scratch_home
from libraries import THINGS, fill, step, workflow

from edgewise import Client
from edgewise.models.queries import EdgeResult
from edgewise_core.values import JsonObject

TIMED_QUESTIONS, WARM_UPS = 30, 6
COMPARED_QUESTIONS = 20
EDITS = 10
GIVE_UP_SECONDS = 30
SETTINGS = {"sweep_seconds": "86400"}
"""An edit must be found by its event alone, and no suggestions are learnt meanwhile."""
FILTERS: dict[str, JsonObject] = {
    "none": {},
    "50% by confidence": {"confidence_floor": 0.5},
    "20% by type": {"relation_type": "dependency"},
    "5% by confidence": {"confidence_floor": 0.95},
    "1% by confidence": {"confidence_floor": 0.99},
    "0.1% by confidence": {"confidence_floor": 0.999},
}
EXACT = (
    "Which workflows have at least 25 steps?",
    "What are our three biggest workflows?",
    'Which workflows have a "{0}" step but no "{1}" step?',
    'Which workflows have more than one "{0}" step?',
    'Where does a "{0}" step come after a "{1}" step?',
    "Which workflows have steps with no error handling?",
    "Which workflows were changed today?",
)
"""Each label is that of a step in one of the saved workflows, and so of one in each copy of that."""


async def accuracy(client: Client, corpus: Path) -> None:
    """`corpus` has the workflows in `n8n/`, and `questions.jsonl`."""
    files = sorted((corpus / "n8n").iterdir())
    ids = {file.name: (await client.import_file(file.read_bytes())).workflow_id for file in files}
    await index_caught_up(client)
    marks = defaultdict(list)
    for line in (corpus / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        marks[row["kind"] if row["expected"] else "unanswerable"].append(await is_right(client, ids, row))
    print(f"| Questions about {len(files)} workflows | Right |\n|---|---|")
    for kind, right in sorted(marks.items()):
        print(f"| {kind} | {mean(right):.2f} ({sum(right)} of {len(right)}) |")
    await exactness(client, ids, corpus)


async def exactness(client: Client, ids: dict[str, str], corpus: Path) -> None:
    """Right is an F1 of 0.8 and no warning; or nothing, where nothing is the answer."""
    files = {name: library_questions.File(corpus / "n8n" / name) for name in ids}
    print("\n| Exact questions | Right | Said so | Wrong in silence |\n|---|---|---|---|")
    for title, rules in (("Tuning", library_questions.TUNING), ("Held out", library_questions.HELD_OUT)):
        verdicts: Counter[str] = Counter()
        for question, rule in rules.items():
            answer = await client.query(question, search_type="workflows", top_k=200)
            found = {result.workflow_id for result in answer.results}
            while answer.next_cursor and answer.plan.select:
                cursor = answer.next_cursor
                answer = await client.query(question, search_type="workflows", top_k=200, cursor=cursor)
                found |= {result.workflow_id for result in answer.results}
            expected = {ids[name] for name in library_questions.expected(rule, files)}
            is_close = 2 * len(found & expected) >= 0.8 * (len(found) + len(expected))
            is_right = is_close and not (expected and answer.warnings)
            verdicts["right" if is_right else "said so" if answer.warnings else "wrong"] += 1
        print(f"| {title} | {verdicts['right']} | {verdicts['said so']} | {verdicts['wrong']} |")


async def is_right(client: Client, ids: dict[str, str], row: JsonObject) -> bool:
    if row["kind"] == "workflow":
        answer = await client.query(row["question"], search_type="workflows", top_k=5)
        return not {result.id for result in answer.results}.isdisjoint(map(ids.get, row["expected"]))
    answer = await client.query(row["question"], workflow_id=ids[row["file"]], search_type="edges", top_k=200)
    found = [(each.source_name, each.target_name) for each in answer.results if isinstance(each, EdgeResult)]
    expected = set(map(tuple, row["expected"]))
    return bool(expected.intersection(found[:1])) if row["kind"] == "edge" else set(found) == expected


def questions(seed: str, count: int) -> list[str]:
    chooser = random.Random(seed)  # noqa: S311
    return [
        f"where do we {step(chooser, THINGS)}s after the {chooser.choice(THINGS)} arrives"
        for _ in range(count)
    ]


async def milliseconds(clients: list[Client], name: str) -> list[list[float]]:
    """For each library. They take turns at each question, so that a busy machine slows them alike."""
    times: dict[Client, list[float]] = {client: [] for client in clients}
    for turn, question in enumerate(questions(name, WARM_UPS + TIMED_QUESTIONS)):
        for client in reversed(clients) if turn % 2 else clients:
            started = time.perf_counter()
            await client.query(question, search_type="edges", **FILTERS[name])
            times[client].append(1000 * (time.perf_counter() - started))
    return [each[WARM_UPS:] for each in times.values()]


async def exact_milliseconds(clients: list[Client], form: str) -> list[list[float]]:
    times: dict[Client, list[float]] = {client: [] for client in clients}
    for turn in range(WARM_UPS + TIMED_QUESTIONS):
        nodes = workflow(turn % 4)["nodes"]
        question = form.format(nodes[-1 - turn % 10]["label"], nodes[turn % 10]["label"])
        for client in reversed(clients) if turn % 2 else clients:
            started = time.perf_counter()
            answer = await client.query(question, search_type="workflows")
            times[client].append(1000 * (time.perf_counter() - started))
            if answer.warnings or not answer.plan.select:
                raise SystemExit(f"{question} was not answered exactly.")
    return [each[WARM_UPS:] for each in times.values()]


async def exact_at_scale(libraries: dict[int, Client]) -> None:
    print("\n| Exact question |", *(f"{size:,}: ms |" for size in libraries), "Time ratio |")
    print("|---" * (2 + len(libraries)) + "|")
    for form in EXACT:
        each = await exact_milliseconds(list(libraries.values()), form)
        cells = (f"{median(its_times):.0f} |" for its_times in each)
        print(
            f"| {form.format('A', 'B')} |",
            *cells,
            f"{median(map(operator.truediv, each[-1], each[0])):.2f} |",
        )


async def recall(client: Client, name: str) -> float:
    """Of all that an exact scan puts among the first ten."""
    found = wanted = 0
    for question in questions(name, COMPARED_QUESTIONS):
        answers = [
            await client.query(question, search_type="edges", exact=exact, **FILTERS[name])
            for exact in (False, True)
        ]
        usual, best = ({(result.workflow_id, result.id) for result in each.results} for each in answers)
        found, wanted = found + len(usual & best), wanted + len(best)
    return found / wanted if wanted else math.nan


async def at_scale(libraries: dict[int, Client]) -> None:
    clients = list(libraries.values())
    # All are timed first, as an exact scan pushes everything else out of the database's cache.
    times = {name: await milliseconds(clients, name) for name in FILTERS}
    print("\n| Filter |", *(f"{size:,}: ms | recall@10 |" for size in libraries), "Time ratio |")
    print("|---" * (2 + 2 * len(libraries)) + "|")
    for name, each in times.items():
        cells = [
            f"{median(its_times):.0f} | {await recall(client, name):.3f} |"
            for client, its_times in zip(clients, each, strict=True)
        ]
        print(f"| {name} |", *cells, f"{median(map(operator.truediv, each[-1], each[0])):.2f} |")
    for size, client in libraries.items():
        delays = [await until_searchable(client, number) for number in range(EDITS)]
        print(f"\nAt {size:,}, an edit is found after {median(delays):.0f} ms ({max(delays):.0f} at most).")
        in_vain = [await until_nothing_is_found(client) for _ in range(EDITS)]
        print(f"Finding nothing takes {median(in_vain):.0f} ms.")
        for number in range(EDITS):
            await client.save_workflow(f"w{number}", workflow(number))


async def until_searchable(client: Client, number: int) -> float:
    """From a save's reply until a search of the library has found the renamed node by meaning."""
    canvas, label = workflow(number), f"Tune piano {time.time_ns() % 10**6}"
    canvas["nodes"][0]["label"] = label
    await client.save_workflow(f"w{number}", canvas)
    started = time.perf_counter()
    while time.perf_counter() - started < GIVE_UP_SECONDS:
        answer = await client.query("musical instrument", search_type="entities", top_k=200)
        if any(getattr(result, "name", None) == label for result in answer.results):
            return 1000 * (time.perf_counter() - started)
    raise SystemExit(f"{label} was not found.")


async def until_nothing_is_found(client: Client) -> float:
    started = time.perf_counter()
    if (await client.query("volcanic eruptions on Jupiter", search_type="edges")).results:
        raise SystemExit("Nonsense was answered.")
    return 1000 * (time.perf_counter() - started)


def key_in(folder: Path) -> str:
    if not (file := folder / "key").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(secrets.token_hex(16))
    return file.read_text()


async def main(corpus: Path | None, sizes: list[int], saved: int, folder: Path | None) -> None:
    if corpus:
        with scratch_home(**SETTINGS) as hosted, hosted.up():
            async with hosted.client() as client:
                await accuracy(client, corpus)
    async with AsyncExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        libraries, settings = {}, SETTINGS | {"api_key": key_in(folder)}
        for size in sorted(sizes):
            hosted, started = Hosted(folder / f"relations-{size}", (), settings), time.perf_counter()
            stack.enter_context(hosted.up())
            libraries[size] = await stack.enter_async_context(aclosing(hosted.client()))
            await fill(hosted, libraries[size], size, saved)
            print(f"\n{size:,} relations were ready after {time.perf_counter() - started:.0f} s.")
        if libraries:
            await exact_at_scale(libraries)
            await at_scale(libraries)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder with n8n/ and questions.jsonl")
    parser.add_argument(
        "--relations", nargs="*", type=int, default=[10_000, 100_000], help="sizes of library"
    )
    parser.add_argument("--saved", type=int, default=1000, help="relations that are not copied from others")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the libraries for the next run")
    options = parser.parse_args()
    asyncio.run(main(options.corpus, options.relations, options.saved, options.keep))
