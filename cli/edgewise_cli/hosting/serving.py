"""Serving an app over HTTP."""

import asyncio
import gc
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from edgewise_cli.hosting.streams import EndingStreams
from edgewise_gateway.routing import GATEWAY
from edgewise_platform.fairness.threads import share_threads
from edgewise_platform.memory import release_free_memory
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.requests import Observed
from edgewise_platform.web.remote import KEEP_ALIVE_SECONDS

_BACKLOG = 2048


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `run_until_stopped` has them, as there is more to stop than this server


async def serve(
    name: str, app: ASGIApp, listeners: list[socket.socket], settings: Settings, announce: Callable[[], None]
) -> None:
    """When cancelled, ends the event streams, and lets the other requests in flight finish."""
    streams = EndingStreams(app)
    config = uvicorn.Config(
        Observed(streams, name, settings, is_behind_gateway=name != GATEWAY),
        backlog=_BACKLOG,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.stop_seconds,
    )
    share_threads()
    gc.freeze()  # so that no collection walks the modules again
    release_free_memory()
    for listener in listeners:
        listener.listen(_BACKLOG)
    announce()
    server = _Server(config)
    serving = asyncio.create_task(server.serve(listeners))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        streams.end_all()
        await serving
