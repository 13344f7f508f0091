import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from contest import Contestant
from hosted import sql
from load import Figures
from workloads import ADDITIONS, CALLS, HIGHEST_RATIO, Workload, question

from peers.hosting import new_database, running

EVERY_STEP = "LangGraph, saving every step"
_NAMES = {"sync": EVERY_STEP, "exit": "LangGraph, saving at the end"}
_SIZES = {"W1": HIGHEST_RATIO, "W2": ADDITIONS, "W3": CALLS}
_QUESTIONS = 80


@asynccontextmanager
async def langgraph_entries(python: Path, server_url: str, ping_url: str) -> AsyncIterator[list[Contestant]]:
    database_url = await new_database(server_url, "langgraph")
    async with running(
        [python, "-m", "peers.langgraph_runner"],
        {"DATABASE_URL": database_url, "LANGSMITH_TRACING": "false"},
        asyncio.subprocess.PIPE,
    ) as process:
        orders, replies = process.stdin, process.stdout
        if not (orders and replies and await replies.readline()):
            raise SystemExit("LangGraph did not start.")

        async def measure(durability: str, workload: Workload, callers: int, seconds: float) -> Figures:
            order = {
                "workload": workload,
                "size": _SIZES[workload],
                "questions": [question(workload, number) for number in range(_QUESTIONS)],
                "ping_url": ping_url,
                "durability": durability,
                "callers": callers,
                "seconds": seconds,
            }
            orders.write(json.dumps(order).encode() + b"\n")
            return Figures(*json.loads(await replies.readline()))

        stored_runs = partial(sql, database_url, "SELECT count(DISTINCT thread_id) FROM checkpoints")
        yield [Contestant(name, partial(measure, mode), stored_runs) for mode, name in _NAMES.items()]
