"""A SOCKS5 proxy (RFC 1928) on loopback, which puts git under the egress rule.

Git then looks up no name and opens no other connection, so the rule holds for its redirects too.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import ip_address

from edgewise_core.values import NodeFailure, TransientFailure
from edgewise_platform.egress.rule import EgressRefused, EgressRule

_NO_AUTHENTICATION = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_ADDRESS_BYTES = {1: 4, 4: 16}
_CONNECT_SECONDS = 15


class Tunnel:
    def __init__(
        self, rule: EgressRule, max_bytes: int, permit: Callable[[str, int], Awaitable[None]]
    ) -> None:
        """`permit` is asked before each connection, and may raise NodeFailure."""
        self.failure: NodeFailure | None = None
        """Why a connection was cut, which git cannot know."""
        self._rule = rule
        self._permit = permit
        self._max_bytes = max_bytes
        self._bytes = 0
        self._serving: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        """Yields the proxy's URL."""
        server = await asyncio.start_server(
            lambda reader, writer: self._serving.add(asyncio.create_task(self._serve(reader, writer))),
            "127.0.0.1",
            0,
        )
        try:
            yield f"socks5h://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            server.close()
            for task in self._serving:
                task.cancel()
            await asyncio.gather(*self._serving, return_exceptions=True)

    async def _serve(self, from_git: asyncio.StreamReader, to_git: asyncio.StreamWriter) -> None:
        with closing(to_git), suppress(OSError, EOFError):
            await from_git.readexactly((await from_git.readexactly(2))[1])
            to_git.write(_NO_AUTHENTICATION)
            if remote := await self._connect(*await _destination(from_git)):
                from_remote, to_remote = remote
                to_git.write(_CONNECTED)
                await asyncio.gather(self._relay(from_git, to_remote), self._relay(from_remote, to_git))

    async def _connect(
        self, host: str, port: int
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
        try:
            await self._permit(host, port)
            *others, last = map(str, await self._rule.resolve(host, port))
            if tunnel := await self._rule.through_proxy(host, port, [*others, last]):
                return await asyncio.open_connection(sock=tunnel)
            for address in others:
                with suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(address, port), _CONNECT_SECONDS)
            return await asyncio.wait_for(asyncio.open_connection(last, port), _CONNECT_SECONDS)
        except NodeFailure as failure:
            self.failure = failure
        except EgressRefused as refusal:
            self.failure = NodeFailure("egress_refused", str(refusal))
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            self.failure = TransientFailure("connection_failed", f"No reply from {host}: {cause}.")
        return None

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            while chunk := await reader.read(1 << 16):
                self._bytes += len(chunk)
                if self._bytes > self._max_bytes:
                    self.failure = too_large(self._max_bytes)
                    return
                writer.write(chunk)
                await writer.drain()


def too_large(max_bytes: int) -> NodeFailure:
    message = f"The repository is over {max_bytes:,} bytes, compressed (the limit max_repository_bytes)."
    return NodeFailure("limit_exceeded", message)


async def _destination(reader: asyncio.StreamReader) -> tuple[str, int]:
    kind = (await reader.readexactly(4))[3]
    if kind in _ADDRESS_BYTES:
        host = str(ip_address(await reader.readexactly(_ADDRESS_BYTES[kind])))
    else:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode(errors="replace")
    return host.strip("[]"), int.from_bytes(await reader.readexactly(2))
