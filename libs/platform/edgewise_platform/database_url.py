"""Reads a PostgreSQL URL as libpq does, for a driver that knows only some of libpq's options."""

import ssl
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, quote, urlencode

from edgewise_platform.settings import Settings, SetupError

_CONNECT_SECONDS = 10
# asyncpg would send these to the server as settings. None of them makes a connection safer.
_TUNING = frozenset(
    {
        *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"),
        *("fallback_application_name", "load_balance_hosts", "sslcompression", "sslsni", "gssdelegation"),
        *("min_protocol_version", "max_protocol_version"),
    }
)


@dataclass(frozen=True, slots=True, repr=False)
class DatabaseUrl:
    for_libpq: str
    for_asyncpg: str
    connect_seconds: float | None
    verifies_instead_of_binding: bool

    @classmethod
    def of(cls, settings: Settings) -> Self:
        address, _, query = settings.needed("database_url").replace("+asyncpg://", "://", 1).partition("?")
        given = dict(parse_qsl(query.replace("+", "%2B")))
        if given.get("sslrootcert") == "system":
            # Each libpq has its own idea of where the system's certificates are.
            given = {"sslmode": "verify-full"} | given | {"sslrootcert": _system_certificates()}
        options = {name: value for name, value in given.items() if name not in _TUNING}
        # asyncpg cannot bind a login to its channel. Checking the certificate stops the same impostors.
        if verifies := options.pop("channel_binding", None) == "require":
            options["sslmode"] = "verify-full"
            options["sslrootcert"] = options.get("sslrootcert") or _system_certificates()
        if options.pop("gssencmode", None) == "require":
            raise SetupError("EDGEWISE_DATABASE_URL asks for GSSAPI encryption. Use TLS, with sslmode.")
        seconds = _seconds(options.pop("connect_timeout", str(_CONNECT_SECONDS)))
        return cls(_joined(address, given), _joined(address, options), seconds, verifies)


def _joined(address: str, options: dict[str, str]) -> str:
    return f"{address}?{urlencode(options, quote_via=quote)}" if options else address


def _system_certificates() -> str:
    import certifi  # noqa: PLC0415 - seldom needed

    return ssl.get_default_verify_paths().cafile or certifi.where()


def _seconds(written: str) -> float | None:
    try:
        return max(int(written), 0) or None
    except ValueError:
        raise SetupError("connect_timeout in EDGEWISE_DATABASE_URL must be a number of seconds.") from None
