"""The egress rule, for the HTTP library of the model and MCP SDKs. Importing this loads that library."""

import ssl
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import httpcore2
import httpx2
from anyio.abc import SocketStream
from httpcore2._backends.anyio import AnyIOStream

from edgewise_core.values import NodeFailure
from edgewise_platform.egress.rule import EgressRefused, EgressRule

_IDLE_CONNECTIONS = 100
_KEEP_ALIVE_SECONDS = 4


class _Backend(httpcore2.AsyncNetworkBackend):
    """Connects to the very addresses that were checked. TLS still verifies the host's name."""

    def __init__(self, rule: EgressRule) -> None:
        self._rule = rule
        self._network = httpcore2.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109 - the library's signature
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            *others, last = map(str, await self._rule.resolve(host, port))
            if tunnel := await self._rule.through_proxy(host, port, [*others, last]):
                return AnyIOStream(await SocketStream.from_socket(tunnel))
        except EgressRefused as refusal:
            raise NodeFailure("egress_refused", str(refusal)) from None
        except (OSError, UnicodeError) as error:
            raise httpcore2.ConnectError(str(error)) from None
        for address in others:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return await self._network.connect_tcp(address, port, timeout, local_address, socket_options)
        return await self._network.connect_tcp(last, port, timeout, local_address, socket_options)


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class GuardedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self, rule: EgressRule) -> None:
        # The base class makes this one attribute, but has no parameter for the backend.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=_tls(),
            max_connections=None,
            max_keepalive_connections=_IDLE_CONNECTIONS,
            keepalive_expiry=_KEEP_ALIVE_SECONDS,
            network_backend=_Backend(rule),
        )
