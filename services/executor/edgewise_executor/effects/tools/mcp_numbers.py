"""Keeps long numbers whole on their way through the MCP SDK, which would round them."""

import re
from collections.abc import AsyncIterator

import httpx2

from edgewise_platform.marked_numbers import marked_message, unmarked_text

_END_OF_EVENT = re.compile(rb"\r?\n\r?\n")
_DATA = b"data:"


def _marked_reply(text: bytes) -> bytes:
    return marked_message(marked_message(text, "result", "structuredContent"), "result", "tools")


def _marked_event(event: bytes) -> bytes:
    lines = event.splitlines()
    data = b"\n".join(line.removeprefix(_DATA) for line in lines if line.startswith(_DATA))
    others = [line for line in lines if not line.startswith(_DATA)]
    return b"\n".join([*others, *(_DATA + line for line in _marked_reply(data).splitlines())]) + b"\n\n"


class _Marking(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, *, has_events: bool) -> None:
        self._stream = stream
        self._has_events = has_events

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unread = bytearray()
        async for piece in self._stream:
            searched = max(len(unread) - 3, 0)
            unread += piece
            while self._has_events and (end := _END_OF_EVENT.search(unread, searched)):
                yield _marked_event(bytes(unread[: end.start()]))
                del unread[: end.end()]
                searched = 0
        yield _marked_reply(bytes(unread))

    async def aclose(self) -> None:
        await self._stream.aclose()


async def unmark_request(request: httpx2.Request) -> None:
    request.stream = httpx2.ByteStream(unmarked_text(await request.aread()))


async def mark_reply(response: httpx2.Response) -> None:
    if isinstance(response.stream, httpx2.AsyncByteStream):
        has_events = "event-stream" in response.headers.get("Content-Type", "").lower()
        response.stream = _Marking(response.stream, has_events=has_events)
