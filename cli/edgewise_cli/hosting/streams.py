"""Ends event streams when the process stops. Their clients reconnect, and miss nothing."""

import asyncio
from collections.abc import Iterable

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class EndingStreams:
    """Only those that follow something. One that answers a POST is a request in flight, and may finish."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open: set[asyncio.Timeout] = set()
        self._is_stopping = False

    def end_all(self) -> None:
        self._is_stopping = True
        while self._open:
            self._open.pop().reschedule(0)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._get if scope["method"] == "GET" else self._app)(scope, receive, send)

    async def _get(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = asyncio.timeout(None)

        async def watched(message: Message) -> None:
            await send(message)
            if message["type"] != "http.response.start":
                if not message.get("more_body"):
                    self._open.discard(deadline)
            elif _is_event_stream(message["headers"]):
                self._open.add(deadline)
                if self._is_stopping:
                    self.end_all()

        try:
            async with deadline:
                await self._app(scope, receive, watched)
        except TimeoutError:
            if not deadline.expired():
                raise
            await send({"type": "http.response.body"})
        finally:
            self._open.discard(deadline)


def _is_event_stream(headers: Iterable[tuple[bytes, bytes]]) -> bool:
    return any(name == b"content-type" and value.startswith(b"text/event-stream") for name, value in headers)
