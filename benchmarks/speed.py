"""Runs per second: Edgewise, the floor, LangGraph and n8n take turns on one PostgreSQL.

Every answer is checked, and so are the numbers of stored runs and of calls. Compare only within one run.
"""

import argparse
import asyncio
import shutil
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median

import uvloop
from contest import BATCH, CALLERS, Contestant, Pings, batch_entry, edgewise_entry, unpublished_entry
from hosted import Hosted, scratch_home, sql
from load import Figures
from peers.floor import FLOOR, floor_entry
from peers.hosting import new_database
from peers.langgraph import EVERY_STEP, langgraph_entries
from peers.n8n import prepared_n8n
from workloads import CALLS, WORKLOADS, Workload

_Entry = tuple[str, Workload]

WARM_UP_SECONDS = 1
LATE_WRITE_SECONDS = 20
EDGEWISE, UNPUBLISHED, BATCHES = "Edgewise", "Edgewise, unpublished", f"Edgewise, in batches of {BATCH:,}"


async def checked(
    contestant: Contestant, pings: Pings, workload: Workload, callers: int, seconds: float
) -> Figures:
    calls = pings.count
    figures = await contestant.measure(workload, callers, seconds)
    if pings.count - calls != (CALLS * figures.runs if workload == "W3" else 0):
        raise SystemExit(f"{contestant.name} made {pings.count - calls} calls in {figures.runs} runs.")
    return figures


async def await_stored(contestant: Contestant, runs: int) -> None:
    """Waits for n8n, which answers before it has stored a run."""
    for _ in range(10 * LATE_WRITE_SECONDS):
        if (stored := await contestant.stored_runs()) == runs:
            return
        await asyncio.sleep(0.1)
    raise SystemExit(f"{contestant.name} has stored {stored} runs, not {runs}.")


async def hold_contest(contestants: list[Contestant], pings: Pings, rounds: int, seconds: float) -> None:
    results: dict[_Entry, list[tuple[Figures, Figures]]] = defaultdict(list)
    for round_number in range(rounds):
        for workload in WORKLOADS:
            for contestant in (each for each in contestants if workload in each.workloads):
                stored = await contestant.stored_runs()
                if round_number == 0:
                    stored += (await checked(contestant, pings, workload, CALLERS, WARM_UP_SECONDS)).runs
                alone = await checked(contestant, pings, workload, 1, seconds / 4)
                together = await checked(contestant, pings, workload, CALLERS, seconds)
                await await_stored(contestant, stored + alone.runs + together.runs)
                results[contestant.name, workload].append((alone, together))

    p50 = {entry: median(alone.p50_ms for alone, _ in samples) for entry, samples in results.items()}
    rate = {entry: median(busy.per_second for _, busy in samples) for entry, samples in results.items()}
    print(f"| Workload | | Median at 1 caller | Runs a second at {CALLERS} | Of the floor |")
    print("|---|---|---|---|---|")
    for entry in results:
        share = rate[entry] / rate[FLOOR, "W1"]
        print(f"| {entry[1]} | {entry[0]} | {p50[entry]:.1f} ms | {rate[entry]:,.0f} | {share:.3f} |")
    print("\n| | Ratio |\n|---|---|")
    ratios: list[tuple[str, dict[_Entry, float], _Entry, _Entry]] = [
        ("W1, of the floor", rate, (EDGEWISE, "W1"), (FLOOR, "W1")),
        ("W2, of the floor", rate, (EDGEWISE, "W2"), (FLOOR, "W1")),
        ("W1 before it is published, of the floor", rate, (UNPUBLISHED, "W1"), (FLOOR, "W1")),
        ("W3, against LangGraph saving every step", rate, (EDGEWISE, "W3"), (EVERY_STEP, "W3")),
        ("A lone W3 run's time, against the same", p50, (EDGEWISE, "W3"), (EVERY_STEP, "W3")),
        ("Batches of W1, against single runs", rate, (BATCHES, "W1"), (EDGEWISE, "W1")),
    ]
    for title, figures, ours, other in ratios:
        if other in figures:
            print(f"| {title} | {figures[ours] / figures[other]:.2f} |")


async def fill_with_runs(hosted: Hosted, count: int) -> None:
    """Copies one real run, with ids that rise with time, as real ones do."""
    async with hosted.client() as client:
        await client.run("W1", {"debt": 1, "income": 10})
    columns = await sql(
        hosted.database_url,
        "SELECT string_agg(quote_ident(column_name), ', ') FROM information_schema.columns"
        " WHERE (table_schema, table_name) = ('executor', 'runs') AND column_name <> 'id'",
    )
    copy = (
        f"INSERT INTO executor.runs (id, {columns}) SELECT uuidv7(interval '-1 day'), {columns}"  # noqa: S608
        f" FROM (SELECT * FROM executor.runs LIMIT 1) AS run, generate_series(1, {count})"
    )
    for statement in (copy, "VACUUM ANALYZE executor.runs", "CHECKPOINT"):
        await sql(hosted.database_url, statement)


async def main(options: argparse.Namespace) -> None:
    async with AsyncExitStack() as stack:
        await stack.enter_async_context((pings := Pings()).serving())

        def edgewise(*flags: str, **settings: str) -> Hosted:
            hosted = stack.enter_context(scratch_home(*flags, egress_allow="127.0.0.1", **settings))
            stack.enter_context(hosted.up())
            return hosted

        first = edgewise()
        server = first.database_url
        contestants = [
            await stack.enter_async_context(floor_entry(server)),
            published := await edgewise_entry(EDGEWISE, first, pings.url),
            await unpublished_entry(UNPUBLISHED, first, published),
            batch_entry(BATCHES, first, published),
        ]
        if options.split and not options.short:
            split = edgewise("--split")
            contestants.append(await edgewise_entry("Edgewise, split", split, pings.url, ("W1",)))
        if options.stored and not options.short:
            full = edgewise(database_url=await new_database(server, "full_of_runs"))
            name = f"Edgewise, with {options.stored:,} runs stored"
            contestants.append(await edgewise_entry(name, full, pings.url, ("W1",)))
            await fill_with_runs(full, options.stored)
        if options.langgraph:
            python = options.langgraph.absolute()
            entries = await stack.enter_async_context(langgraph_entries(python, server, pings.url))
            contestants += [replace(entries[0], workloads=("W3",))] if options.short else entries
        if not options.short and (command := shutil.which("n8n")):
            n8n = await stack.enter_async_context(prepared_n8n(command, server, pings.url))
            await stack.enter_async_context(n8n.up())
            contestants.append(n8n.entry())
        await hold_contest(contestants, pings, options.rounds, options.seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--langgraph", type=Path, metavar="PYTHON", help="one with peers/requirements.txt")
    parser.add_argument("--short", action="store_true", help="only what the table of ratios needs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4, help=f"for each turn at {CALLERS} callers")
    parser.add_argument("--split", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--stored", type=int, default=1_000_000, help="runs in the full installation")
    uvloop.run(main(parser.parse_args()))
