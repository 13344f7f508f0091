import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from contest import Contestant, over_http
from hosted import sql

from peers.hosting import first_answer, free_port, new_database, running

FLOOR = "Floor"


@asynccontextmanager
async def floor_entry(server_url: str) -> AsyncIterator[Contestant]:
    database_url, port = await new_database(server_url, "floor"), free_port()
    command = [sys.executable, "-m", "uvicorn", "peers.floor_server:app", f"--port={port}"]
    async with running([*command, "--no-access-log", "--log-level=error"], {"DATABASE_URL": database_url}):
        await first_answer(url := f"http://127.0.0.1:{port}/W1")
        yield Contestant(
            FLOOR,
            partial(over_http, lambda _: url, None),
            partial(sql, database_url, "SELECT count(*) FROM decisions"),
            ("W1",),
        )
