"""Processes and databases for the peers."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from hosted import sql
from workloads import question
from yarl import URL

BENCHMARKS = Path(__file__).parents[1]

_LONGEST_START_SECONDS = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


async def new_database(server_url: str, name: str) -> str:
    await sql(server_url, f"CREATE DATABASE {name}")
    return str(URL(server_url).with_path(name, keep_query=True))


@asynccontextmanager
async def running(
    command: Sequence[str | Path], environment: Mapping[str, str], stdout: int = asyncio.subprocess.DEVNULL
) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=BENCHMARKS,
        env={**os.environ, **environment},
        stdin=asyncio.subprocess.PIPE,
        stdout=stdout,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


async def first_answer(url: str) -> None:
    """Returns once a server that is starting has answered W1."""
    async with asyncio.timeout(_LONGEST_START_SECONDS), aiohttp.ClientSession() as http:
        inputs, output = question("W1", 0)
        while True:
            with suppress(aiohttp.ClientError):
                async with http.post(url, json=inputs) as response:
                    if await response.json() == output:
                        return
            await asyncio.sleep(0.05)
