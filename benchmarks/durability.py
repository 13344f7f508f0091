"""What durability costs: long runs, backtests, many waiting runs, and the death of an executor.

Starts its own installation and a loopback server to call. Compare only within one run.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from statistics import median

import psutil
from aiohttp import web
from hosted import Hosted, loopback_server, scratch_home, sql

from edgewise import Client
from edgewise_core.values import JsonObject

ROUNDS = (1_000, 10_000)
REPEATS = 3
BACKTESTED = 1_000
WAITING_RUNS = 10_000
IDLE_SECONDS = 20


class Echo:
    """Answers at once, except that it holds the first call to /held."""

    def __init__(self) -> None:
        self.url = ""
        self.held: asyncio.Queue[None] = asyncio.Queue()
        self._is_holding = False

    async def answer(self, request: web.BaseRequest) -> web.Response:
        body = await request.json()
        if request.path == "/held":
            self.held.put_nowait(None)
            self._is_holding = not self._is_holding
            await asyncio.sleep(60 if self._is_holding else 0)
        return web.json_response(body)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with loopback_server(self.answer) as self.url:
            yield


def call(url: str, body: JsonObject) -> JsonObject:
    inputs = {"url": {"value": url}, "body": body}
    return {"id": "call", "type": "http_request", "config": {"method": "POST"}, "inputs": inputs}


def loop_of(rounds: int, url: str) -> JsonObject:
    config = {"max_rounds": rounds, "collect": {"path": "nodes.call.body"}}
    nodes = [
        {"id": "again", "type": "loop", "config": config},
        call(url, {"path": "context.index"}) | {"parent": "again"},
    ]
    return {"nodes": nodes, "contract": {"output_bindings": {"all": {"path": "nodes.again.results"}}}}


async def stored_bytes(hosted: Hosted) -> int:
    query = "SELECT pg_total_relation_size('executor.journal') + pg_total_relation_size('executor.runs')"
    return int(await sql(hosted.database_url, query))


def row(name: str, first: float, second: float, unit: str) -> None:
    print(f"| {name} | {first:,.1f} {unit} | {second:,.1f} {unit} | {second / first:.1f} |")


async def long_runs(hosted: Hosted, client: Client, echo: Echo) -> None:
    samples: dict[int, list[tuple[float, float]]] = {rounds: [] for rounds in ROUNDS}
    for rounds in ROUNDS * REPEATS:
        await client.save_workflow("long", loop_of(rounds, echo.url))
        before = await stored_bytes(hosted)
        run = await client.run("long")
        if run.output != {"all": list(range(rounds))} or not run.finished_at:
            raise SystemExit(f"The loop gave a wrong result: {run.error}")
        grown = await stored_bytes(hosted) - before
        samples[rounds].append(((run.finished_at - run.started_at).total_seconds(), grown / 1e6))
    print(
        f"\n| A call in each round | {ROUNDS[0]:,} rounds | {ROUNDS[1]:,} rounds | Ratio |\n|---|---|---|---|"
    )
    for place, (name, unit) in enumerate((("Time", "s"), ("Storage", "MB"))):
        first, second = (median(sample[place] for sample in samples[rounds]) for rounds in ROUNDS)
        row(name, first, second, unit)


async def backtests(client: Client, echo: Echo) -> None:
    test = {"left": {"path": "input.n"}, "op": "lt", "right": {"value": 400}}
    config = {"branches": [{"outcome": "low", "when": test}], "may_end": True}
    deciding: list[JsonObject] = [
        {"id": "test", "type": "condition", "config": config},
        {"id": "done", "type": "end", "inputs": {"n": {"path": "input.n"}}},
    ]
    print(f"\n| {BACKTESTED:,} runs | Replaying | Making, one by one | Ratio |\n|---|---|---|---|")
    for name, before in (("decision", []), ("decision-after-a-call", [call(echo.url, {"path": "input.n"})])):
        edges = [{"source": "test", "outcome": "low", "target": "done"}]
        edges += [{"source": "call", "target": "test"}] * len(before)
        test["right"] = {"value": 400}
        await client.save_workflow(name, {"nodes": before + deciding, "edges": edges})
        began = time.perf_counter()
        for n in range(BACKTESTED):
            await client.run(name, {"n": n})
        making = time.perf_counter() - began
        test["right"] = {"value": 350}
        await client.save_workflow(name, {"nodes": before + deciding, "edges": edges})
        replays = []
        for _ in range(REPEATS):
            began = time.perf_counter()
            if (await client.backtest(name)).changed != 400 - 350:
                raise SystemExit("The backtest gave a wrong result.")
            replays.append(time.perf_counter() - began)
        row(name, 1000 * median(replays), 1000 * making, "ms")


async def takeover(echo: Echo) -> None:
    """The one executor of a split installation is killed in a call, once a second one has joined."""
    delays = []
    with scratch_home("--split", egress_allow="127.0.0.1") as hosted:
        for _ in range(REPEATS):
            with hosted.up() as up:
                async with hosted.client() as client:
                    await client.save_workflow("held", {"nodes": [call(f"{echo.url}/held", {"value": 1})]})
                    await client.run("held", wait=False)
                await echo.held.get()
                with hosted.serve("executor"):
                    children = psutil.Process(up.pid).children()
                    next(child for child in children if "executor" in child.cmdline()).kill()
                    killed_at = time.monotonic()
                    await echo.held.get()
                    delays.append(time.monotonic() - killed_at)
    print(f"\nFrom an executor's death until another repeats its call: {max(delays):.1f} s at most.")


async def idle_costs(hosted: Hosted) -> tuple[float, float, float]:
    """Seconds to start, then megabytes, and the percentage of a core with the database's share."""
    began = time.monotonic()
    with hosted.up() as up:
        ready, process = time.monotonic() - began, psutil.Process(up.pid)
        await asyncio.sleep(IDLE_SECONDS)
        family = [process, *process.children(recursive=True)]
        for member in family:
            member.cpu_percent()
        await asyncio.sleep(IDLE_SECONDS)
        busy = sum(member.cpu_percent() for member in family if member.is_running())
        return ready, process.memory_info().rss / 1e6, busy


async def waiting_runs(hosted: Hosted) -> None:
    async def start_some(client: Client, count: int) -> None:
        for _ in range(count):
            if (await client.run("asking")).status != "waiting":
                raise SystemExit("A run did not come to wait.")

    before = await idle_costs(hosted)
    with hosted.up():
        async with hosted.client() as client:
            await client.save_workflow(
                "asking", {"nodes": [{"id": "ask", "type": "pause", "timeout_seconds": 1e6}]}
            )
            await asyncio.gather(*(start_some(client, WAITING_RUNS // 20) for _ in range(20)))
    after = await idle_costs(hosted)
    print(f"\n| Idle | No waiting runs | {WAITING_RUNS:,} | Ratio |\n|---|---|---|---|")
    for place, (name, unit) in enumerate((("Start", "s"), ("Memory", "MB"), ("Processor", "%"))):
        row(name, before[place], after[place], unit)


async def main() -> None:
    echo = Echo()
    async with echo.serving():
        with scratch_home(egress_allow="127.0.0.1") as hosted:
            with hosted.up():
                async with hosted.client() as client:
                    await long_runs(hosted, client, echo)
                    await backtests(client, echo)
            await waiting_runs(hosted)
        await takeover(echo)


if __name__ == "__main__":
    asyncio.run(main())
