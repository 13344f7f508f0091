"""Seconds from a warm start to the first answer, and idle memory, beside n8n's if it is installed."""

import asyncio
import shutil
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial
from statistics import median

import psutil
import uvloop
from contest import edgewise_entry
from hosted import Hosted, scratch_home
from peers.n8n import N8n, prepared_n8n

ROUNDS = 3
SETTLING_SECONDS = 60
"""n8n gives back much of its memory in its first minute."""
DATABASE_SERVERS = ("postgres", "valkey-server")

Starter = Callable[[], AbstractAsyncContextManager[int]]
"""Gives the process's id, once it has answered W1."""


@asynccontextmanager
async def edgewise_answering(hosted: Hosted) -> AsyncIterator[int]:
    with hosted.up() as process:
        async with hosted.client() as client:
            await client.run("W1", {"debt": 1, "income": 10})
            asking = asyncio.create_task(client.query("debt"))  # so that the embedding model is loaded
            yield process.pid
            await asking


@asynccontextmanager
async def n8n_answering(n8n: N8n) -> AsyncIterator[int]:
    async with n8n.up() as process:
        yield process.pid


def megabytes(pid: int) -> float:
    family = [root := psutil.Process(pid), *root.children(recursive=True)]
    return sum(each.memory_info().rss for each in family if each.name() not in DATABASE_SERVERS) / 1e6


async def compare(starters: dict[str, Starter]) -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    for name, start in list(starters.items()) * ROUNDS:
        began = time.monotonic()
        async with start():
            seconds[name].append(time.monotonic() - began)
    async with AsyncExitStack() as stack:
        pids = {name: await stack.enter_async_context(start()) for name, start in starters.items()}
        await asyncio.sleep(SETTLING_SECONDS)
        print("\n| | Warm start to the first answer | Idle memory |\n|---|---|---|")
        for name, pid in pids.items():
            print(f"| {name} | {median(seconds[name]):.1f} s | {megabytes(pid):.0f} MB |")


async def main() -> None:
    async with AsyncExitStack() as stack:
        hosted = stack.enter_context(scratch_home())
        with hosted.up():
            await edgewise_entry("Edgewise", hosted, "", ("W1",))
        starters: dict[str, Starter] = {"Edgewise": partial(edgewise_answering, hosted)}
        if command := shutil.which("n8n"):
            # n8n is given a PostgreSQL that is already up. Edgewise has to start its own.
            lender = stack.enter_context(scratch_home())
            stack.enter_context(lender.up())
            n8n = await stack.enter_async_context(prepared_n8n(command, lender.database_url, ""))
            starters["n8n"] = partial(n8n_answering, n8n)
        await compare(starters)


if __name__ == "__main__":
    uvloop.run(main())
