"""Another service, whether in this process or another: either way, an ASGI app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import httpx
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from yarl import URL

from edgewise.transport import Transport
from edgewise_platform.refusals import Unavailable
from edgewise_platform.telemetry.requests import ROUTE_HEADER, ROUTE_KEY
from edgewise_platform.telemetry.tracing import current_origin
from edgewise_platform.web.problems import reply_to

# RFC 9110, 7.6.1, and those that each server or client on the way sets for itself.
_NOT_FORWARDED = frozenset(
    {b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"}
    | {b"host", b"expect", b"date", b"server", b"x-request-id", b"traceparent", b"tracestate", ROUTE_HEADER}
)
KEEP_ALIVE_SECONDS = 60
"""How long a service keeps an idle connection. Callers drop theirs sooner, to avoid one that is closing."""


def calls_to(service: ASGIApp) -> Transport:
    return Transport(httpx.AsyncClient(transport=httpx.ASGITransport(service), base_url="http://service"))


class RemoteService:
    """Proxies over aiohttp, which costs a quarter of what httpx does per request."""

    def __init__(self, name: str, url: str, http: aiohttp.ClientSession) -> None:
        self._name = name
        self._url = url.rstrip("/")
        self._http = http

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        target = scope["raw_path"] + (b"?" + scope["query_string"] if scope["query_string"] else b"")
        headers = [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in scope["headers"]
            if name not in _NOT_FORWARDED and name != b"content-length"
        ]
        headers += current_origin().items()
        url = URL(self._url + target.decode("latin-1"), encoded=True)
        body = await Request(scope, receive).body()
        try:
            response = await self._http.request(
                scope["method"], url, headers=headers, data=body or None, allow_redirects=False
            )
            # Before the reply begins, so that a service that dies halfway through it is a 503 too.
            content = None if response.content_length is None else await response.read()
        except (aiohttp.ClientError, TimeoutError):
            down = Unavailable("service_unavailable", f"The {self._name} service is down. Try again shortly.")
            await reply_to(down)(scope, receive, send)
            return
        if route := response.headers.get(ROUTE_HEADER.decode()):
            scope[ROUTE_KEY] = route
        async with response:
            kept = [
                (name.lower(), value)
                for name, value in response.raw_headers
                if name.lower() not in _NOT_FORWARDED
            ]
            await send({"type": "http.response.start", "status": response.status, "headers": kept})
            if content is None:
                await _stream(response, receive, send)
            else:
                await send({"type": "http.response.body", "body": content})


async def _stream(response: aiohttp.ClientResponse, receive: Receive, send: Send) -> None:
    """Until the service ends its reply or the caller hangs up."""
    hang_up = asyncio.ensure_future(receive())
    hang_up.add_done_callback(lambda _: response.close())
    try:
        async for chunk in response.content.iter_any():
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
    except (aiohttp.ClientError, TimeoutError):
        pass  # an event stream's client reconnects
    finally:
        hang_up.cancel()
    await send({"type": "http.response.body"})


@asynccontextmanager
async def proxy_session() -> AsyncIterator[aiohttp.ClientSession]:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS / 2),
        timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=300),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept-Encoding", "Content-Type", "User-Agent"),
    ) as session:
        yield session
