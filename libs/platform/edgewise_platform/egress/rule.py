"""Which addresses a workflow may reach: public ones, and those that the installation allows."""

import asyncio
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self, TypeAlias

from edgewise_platform.egress.proxy import Proxy

Address: TypeAlias = IPv4Address | IPv6Address

_HOST_AND_PORT = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::(?P<port>\d{1,5}))?")
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class EgressRefused(Exception):
    def __init__(self, host: str, port: int) -> None:
        where = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__(f"{where} is not a public address. To allow it, add it to EDGEWISE_EGRESS_ALLOW.")


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


@lru_cache(maxsize=1024)
def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    is_assigned = isinstance(address, IPv4Address) or address in _GLOBAL_UNICAST
    return is_assigned and address.is_global and not address.is_multicast


@dataclass(frozen=True, slots=True)
class _Allowance:
    target: str | IPv4Network | IPv6Network
    port: int | None = None

    @classmethod
    def parse(cls, entry: str) -> Self:
        if "/" in entry or (entry.count(":") > 1 and not entry.startswith("[")):
            return cls(ip_network(entry, strict=False))
        if not (match := _HOST_AND_PORT.fullmatch(entry)):
            raise ValueError(entry)
        host, port = match["v6"] or match["name"], int(match["port"]) if match["port"] else None
        return cls(ip_network(host) if is_address(host) else host.rstrip("."), port)

    def covers(self, host: str, port: int, address: Address) -> bool:
        if self.port not in (None, port):
            return False
        return host == self.target if isinstance(self.target, str) else _unwrapped(address) in self.target


def is_address(host: str) -> bool:
    """Odd spellings such as 127.1 count, as some clients connect to them without looking them up."""
    return ":" in host or host.replace(".", "").isdigit()


def _entries(listed: str) -> list[_Allowance]:
    entries = []
    for entry in filter(None, map(str.strip, listed.lower().split(","))):
        try:
            entries.append(_Allowance.parse(entry))
        except ValueError:
            raise ValueError(
                f"{entry!r} should be a host, a host:port or a range such as 10.0.0.0/8"
            ) from None
    return entries


class EgressRule:
    def __init__(self, allowed: str = "", proxy: str = "", direct: str = "") -> None:
        """`allowed` and `direct` list `host`, `host:port` or CIDR entries, with commas. Raises ValueError."""
        self._allowances, self._direct = _entries(allowed), _entries(direct)
        self._proxy = Proxy(proxy) if proxy else None

    async def through_proxy(self, host: str, port: int, addresses: Sequence[str]) -> socket.socket | None:
        """A connection to one of the addresses that `resolve` gave. None if the caller is to make it."""
        host = host.lower().rstrip(".")
        if not self._proxy or any(each.covers(host, port, ip_address(addresses[0])) for each in self._direct):
            return None
        return await self._proxy.tunnel(addresses, port)

    def allows(self, host: str, port: int, address: Address) -> bool:
        """`address` is one that the host resolves to."""
        host = host.lower().rstrip(".")
        return is_public(address) or any(each.covers(host, port, address) for each in self._allowances)

    def check_address(self, host: str, port: int) -> None:
        """For a host that `is_address`. Raises EgressRefused."""
        try:
            address = ip_address(host)
        except ValueError:
            raise EgressRefused(host, port) from None
        if not self.allows(host, port, address):
            raise EgressRefused(host, port)

    async def resolve(self, host: str, port: int) -> list[Address]:
        """The allowed addresses of a host. Connect to these, as a second look-up may give others.

        Raises EgressRefused, or OSError if there is no such host.
        """
        if is_address(host):
            self.check_address(host, port)
            return [ip_address(host)]
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = dict.fromkeys(ip_address(info[4][0]) for info in found)
        if allowed := [address for address in addresses if self.allows(host, port, address)]:
            return allowed
        raise EgressRefused(host, port)
