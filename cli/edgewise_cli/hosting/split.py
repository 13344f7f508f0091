"""`edgewise up --split`: a process for each service."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from edgewise_cli.home import GENERATED, Home
from edgewise_cli.hosting.children import Child, running_together
from edgewise_cli.hosting.ports import LOOPBACK, free_port
from edgewise_gateway.routing import GATEWAY, SERVICES
from edgewise_platform.processes import python_module
from edgewise_platform.settings import Settings

_WINDING_UP_SECONDS = 15
"""For what follows a service's last request, such as an executor's calls."""


def joining_environment(settings: Settings) -> dict[str, str]:
    """What `edgewise serve` needs in order to join this installation."""
    urls = (f"{name}_url" for name in ("database", "redis", "public", GATEWAY, *SERVICES))
    names = [name for name in (*GENERATED, *urls) if getattr(settings, name)]
    return {f"EDGEWISE_{name.upper()}": settings.needed(name) for name in names}


@asynccontextmanager
async def service_processes(settings: Settings, home: Home) -> AsyncIterator[Settings]:
    """Yields the settings with their addresses."""
    ports: dict[str, int] = {}
    while len(set(ports.values())) < len(SERVICES):
        ports = {name: free_port() for name in SERVICES}
    settings = settings.model_copy(
        update={f"{name}_url": f"http://{LOOPBACK}:{port}" for name, port in ports.items()}
    )
    async with running_together(serving_child(name, port, settings, home) for name, port in ports.items()):
        yield settings


def serving_child(
    part: str, port: int, settings: Settings, home: Home, worker: tuple[str, socket.socket] | None = None
) -> Child:
    """`worker` has the name of one, and the listener that it shares with this process."""
    # The children work in the home, so a relative folder would mean another to them.
    folders = {
        f"EDGEWISE_{name.upper()}": settings.needed(name) for name in ("home", "cache", "embedding_model")
    }
    name, shared = (worker[0], [worker[1].fileno()]) if worker else (part, [])
    options = [f"--port={port}", "--stop-with-parent", *(f"--as-worker-on={each}" for each in shared)]
    return Child(
        name,
        python_module("edgewise_cli", "serve", part, *options),
        home.folder,
        home.log(name),
        partial(_is_listening, port),
        stop_seconds=settings.stop_seconds + _WINDING_UP_SECONDS,
        popen_options={"env": os.environ | joining_environment(settings) | folders, "pass_fds": shared},
    )


async def _is_listening(port: int) -> bool:
    """A service refuses connections until it is ready."""
    try:
        transport, _ = await asyncio.get_running_loop().create_connection(asyncio.Protocol, LOOPBACK, port)
    except OSError:
        return False
    transport.close()
    return True
