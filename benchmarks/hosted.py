"""An installation of a benchmark's own, and what stands around it."""

import asyncio
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import asyncpg
from aiohttp import web

from edgewise import Client
from edgewise_core.values import Json


class Hosted:
    def __init__(self, home: Path, options: tuple[str, ...], settings: dict[str, str]) -> None:
        self.home = home
        self._options = options
        self.key = settings.get("api_key") or secrets.token_hex(16)
        self._environment = os.environ | {"EDGEWISE_HOME": str(home), "EDGEWISE_API_KEY": self.key}
        self._environment |= {f"EDGEWISE_{name.upper()}": value for name, value in settings.items()}

    @property
    def service_settings(self) -> dict[str, str]:
        return dict(line.split("=", 1) for line in shlex.split((self.home / "services.env").read_text()))

    @property
    def database_url(self) -> str:
        return self.service_settings["EDGEWISE_DATABASE_URL"]

    @property
    def url(self) -> str:
        return (self.home / "url").read_text().strip()

    def client(self) -> Client:
        return Client(self.url, self.key, timeout=600)

    @contextmanager
    def up(self) -> Iterator[subprocess.Popen[str]]:
        with self._running(("up", *self._options), {}, "is ready at") as process:
            yield process

    @contextmanager
    def serve(self, name: str) -> Iterator[subprocess.Popen[str]]:
        with self._running(("serve", name), self.service_settings, "Serving") as process:
            yield process

    @contextmanager
    def _running(
        self, arguments: tuple[str, ...], settings: dict[str, str], ready: str
    ) -> Iterator[subprocess.Popen[str]]:
        command = [sys.executable, "-m", "edgewise_cli", *arguments, "--port=0"]
        environment = self._environment | {"EDGEWISE_LOG_LEVEL": "error"} | settings
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                next(line for line in process.stdout or () if ready in line)
                yield process
            finally:
                process.terminate()


@contextmanager
def scratch_home(*options: str, **settings: str) -> Iterator[Hosted]:
    with tempfile.TemporaryDirectory() as home:
        yield Hosted(Path(home), options, settings)


async def index_caught_up(client: Client) -> None:
    while (await client.get_index_status()).pending:  # noqa: ASYNC110 - another process's progress
        await asyncio.sleep(0.2)


async def sql(database_url: str, statement: str) -> Json:
    connection = await asyncpg.connect(database_url)
    try:
        return await connection.fetchval(statement)
    finally:
        await connection.close()


@asynccontextmanager
async def loopback_server(answer: Callable[[web.BaseRequest], Awaitable[web.Response]]) -> AsyncIterator[str]:
    """For workflows to call. Gives its URL."""
    runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
