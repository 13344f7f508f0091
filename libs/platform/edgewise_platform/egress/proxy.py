"""A company's HTTP proxy. It is told the address that was checked, and never a name to look up again."""

import asyncio
import errno
import re
import socket
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress

from aiohappyeyeballs import start_connection
from yarl import URL

_CONNECT_SECONDS = 15
_LONGEST_REPLY_BYTES = 64_000


class Proxy:
    def __init__(self, address: str) -> None:
        """Raises ValueError."""
        url = URL(address)
        if url.scheme != "http" or not url.host:
            raise ValueError("Should be an address such as http://proxy.internal:3128")
        self._host, self._port = url.host, url.port
        login = b64encode(f"{url.user}:{url.password or ''}".encode()).decode()
        self._login = f"Proxy-Authorization: Basic {login}\r\n" if url.user else ""

    async def tunnel(self, addresses: Sequence[str], port: int) -> socket.socket:
        """To the first of them that it reaches. Raises OSError."""
        for address in addresses[:-1]:
            with suppress(OSError):
                return await self.tunnel([address], port)
        target = f"[{addresses[-1]}]:{port}" if ":" in addresses[-1] else f"{addresses[-1]}:{port}"
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                return await self._connect(target)
        except OSError as error:
            cause = error.strerror or "no reply in time"
            raise OSError(errno.EHOSTUNREACH, f"the proxy did not connect to {target} ({cause})") from None

    async def _connect(self, target: str) -> socket.socket:
        loop, reply = asyncio.get_running_loop(), b""
        connection = await start_connection(
            await loop.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
        )
        try:
            await loop.sock_sendall(
                connection, f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{self._login}\r\n".encode()
            )
            # Nothing follows the reply, as in HTTP and TLS the client speaks first.
            while b"\r\n\r\n" not in reply and len(reply) < _LONGEST_REPLY_BYTES:
                if not (more := await loop.sock_recv(connection, 4096)):
                    break
                reply += more
            _check(reply)
        except BaseException:
            connection.close()
            raise
        return connection


def _check(reply: bytes) -> None:
    status = re.match(rb"HTTP/1\.[01] ([0-9]{3})", reply)
    if not (status and status[1].startswith(b"2")):
        raise OSError(errno.ECONNREFUSED, f"status {status[1].decode()}" if status else "no HTTP reply")
