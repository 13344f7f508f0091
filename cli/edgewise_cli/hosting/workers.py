"""`edgewise up --workers`: more processes on the same port, each with a gateway and an executor of its own.

They pass whatever is not about runs to the one copy of each other service.
"""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator, Coroutine, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

from edgewise_cli.home import Home
from edgewise_cli.hosting.children import running_together
from edgewise_cli.hosting.ports import LOOPBACK, free_port, reserve, url_of
from edgewise_cli.hosting.split import serving_child
from edgewise_gateway.routing import GATEWAY
from edgewise_platform.settings import Settings

if TYPE_CHECKING:
    from starlette.types import ASGIApp

CONNECTIONS_BESIDES_POOLS = 8


@asynccontextmanager
async def reachable(services: Mapping[str, "ASGIApp"], settings: Settings) -> AsyncIterator[Settings]:
    """Serves services of this process on loopback. Yields the settings with their addresses."""
    from edgewise_cli.hosting.serving import serve

    listeners = {name: reserve(LOOPBACK, 0) for name in services}
    urls = {f"{name}_url": url_of(listener) for name, listener in listeners.items()}
    servers = [
        asyncio.create_task(serve(name, app, [listeners[name]], settings, lambda: None))
        for name, app in services.items()
    ]
    try:
        yield settings.model_copy(update=urls)
    finally:
        await _stop(servers)


async def _stop(tasks: Iterable[asyncio.Task[None]], *more: Coroutine[Any, Any, None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, *more, return_exceptions=True)


def _beside(listener: socket.socket) -> socket.socket:
    other = socket.socket(listener.family)
    for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
        other.setsockopt(socket.SOL_SOCKET, option, 1)
    other.bind(listener.getsockname())
    return other


class Workers:
    """Those besides this process. Each also has a port of its own, for its metrics."""

    def __init__(self, count: int, listener: socket.socket, stack: AsyncExitStack) -> None:
        """`listener` is bound, and does not listen yet."""
        self.ports: set[int] = set()
        while len(self.ports) < count:
            self.ports.add(free_port())
        self._listeners = [listener] * count
        if count and sys.platform == "linux":
            # With a listener each, the kernel spreads the connections. From one, the first to wake takes all.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            self._listeners = [stack.enter_context(_beside(listener)) for _ in range(count)]

    async def join(self, serving: Coroutine[Any, Any, None], settings: Settings, home: Home) -> None:
        """Starts them, and then `serving`. When cancelled, it stops all at the same time."""
        children = [
            serving_child(GATEWAY, port, settings, home, (f"worker-{number}", listener))
            for number, (port, listener) in enumerate(zip(self.ports, self._listeners, strict=True), 2)
        ]
        running = AsyncExitStack()
        try:
            await running.enter_async_context(running_together(children))
        except BaseException:
            serving.close()
            raise
        own = asyncio.create_task(serving)
        try:
            await asyncio.shield(own)
        finally:
            await _stop([own], running.aclose())
