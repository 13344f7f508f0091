"""HTTP for the SDKs that bring their own library. Importing this loads that library."""

from collections.abc import AsyncIterator, Mapping
from http.cookiejar import DefaultCookiePolicy

import httpx2

MAX_REPLY_BYTES = 100_000_000
CONNECT_SECONDS = 10


class UnboundedReply(Exception):
    """It could fill the memory. The message says how, and follows "The reply"."""


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            size += len(piece)
            if size > MAX_REPLY_BYTES:
                raise UnboundedReply(f"is over {MAX_REPLY_BYTES:,} bytes")
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _ask_for_plain(request: httpx2.Request) -> None:
    request.headers["Accept-Encoding"] = "identity"


async def _bound(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise UnboundedReply("is compressed, although it was asked not to be")
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Bounded(response.stream)


def http_client(
    transport: httpx2.AsyncBaseTransport | None = None, headers: Mapping[str, str] | None = None
) -> httpx2.AsyncClient:
    """Follows no redirect and keeps no cookie, so that many models and tenants can share it."""
    client = httpx2.AsyncClient(
        transport=transport,
        headers=headers,
        trust_env=transport is None,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None),
        event_hooks={"request": [_ask_for_plain], "response": [_bound]},
    )
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    return client
