"""Serving an app until the process is told to stop."""

import asyncio
import errno
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from edgewise_cli.hosting.streams import EndingStreams
from edgewise_cli.hosting.wiring import GATEWAY
from edgewise_platform.settings import Settings, SetupError
from edgewise_platform.telemetry.requests import Observed
from edgewise_platform.web.remote import KEEP_ALIVE_SECONDS

_BACKLOG = 2048
_MOST_OPEN_FILES = 65_536


def reserve(host: str, port: int) -> socket.socket:
    """Until it is served, callers are refused at once, and so can turn to another process."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        if os.name == "posix":  # or the connections that the last process closed would keep the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is already in use. Stop what is using it, or choose another with --port."
            ) from None
        raise SetupError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # noqa: S104 - only naming it
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `run_until_stopped` has them, as there is more to stop than this server


async def serve(
    name: str, app: ASGIApp, listener: socket.socket, settings: Settings, announce: Callable[[], None]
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
    gc.freeze()  # so that no collection walks the modules again
    listener.listen(_BACKLOG)
    announce()
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        streams.end_all()
        await serving


def run_until_stopped(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """A stop signal cancels `main` once; further ones must not cut its clean-up short."""

    async def supervised() -> None:
        task, loop = asyncio.create_task(main()), asyncio.get_running_loop()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            # Under nohup, a hang-up is to be ignored.
            if hasattr(signal, name) and (
                name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
            ):
                with suppress(NotImplementedError):  # Windows
                    loop.add_signal_handler(getattr(signal, name), lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    if sys.platform == "win32":
        asyncio.run(supervised())
    else:
        import resource

        import uvloop

        with suppress(ValueError, OSError):  # each call in flight needs a socket, and 1,024 is a common limit
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, _MOST_OPEN_FILES), most))
        uvloop.run(supervised())


def stop_with_parent() -> None:
    """Standard input is a pipe from the parent, which closes however the parent ends."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
