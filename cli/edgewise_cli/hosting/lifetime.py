"""Keeps a process going until it is told to stop."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

_MOST_OPEN_FILES = 65_536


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

    if sys.platform != "win32":
        # A terminal sends these to the whole group, but the parent's last requests still need this process.
        for from_terminal in (signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(from_terminal, lambda: None)
    threading.Thread(target=watch, daemon=True).start()
