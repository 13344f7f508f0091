"""The embedded Valkey server. It only carries wake-ups, so it keeps nothing on disk."""

import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from redis.asyncio import Redis
from redis.exceptions import RedisError

from edgewise_cli.home import Home
from edgewise_cli.hosting.children import Child, stop_survivors
from edgewise_cli.hosting.ports import LOOPBACK, free_port

_PROGRAM = "valkey-server"


@asynccontextmanager
async def embedded_valkey(home: Home, programs: Path) -> AsyncIterator[str]:
    """Yields the server's URL."""
    folder, password, port = home.subfolder("valkey"), home.password("valkey-password"), free_port()
    # In a file, as anyone can read a command line.
    config = home.write(
        "valkey.conf", f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\nlocale-collate C'
    )
    url = f"redis://:{password}@{LOOPBACK}:{port}"

    async def is_ready() -> bool:
        try:
            async with Redis.from_url(url, retry=None) as redis:
                return bool(await redis.ping())
        except RedisError:
            return False

    server = Child(
        "Valkey",
        [programs / _PROGRAM, config],
        folder,
        home.log("valkey"),
        is_ready,
        before_start=lambda: stop_survivors(_PROGRAM, folder, signal.SIGTERM),
        popen_options={"start_new_session": True},
    )
    async with server.running():
        yield url
