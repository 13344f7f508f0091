"""Lets the assistant call back as its caller, without ever holding their key or cookie.

A delegation names a credential and not its rights, so it ends when that is revoked and follows its role.
"""

import hmac
import time
from typing import Literal, NamedTuple

PREFIX = "ewd."

_SECONDS = 3600
"""Longer than a turn of the assistant may take."""


class Credential(NamedTuple):
    kind: Literal["key", "login"]
    digest: bytes


def delegate(credential: Credential, secret: str) -> str:
    claim = f"{PREFIX}{credential.kind}.{credential.digest.hex()}.{int(time.time()) + _SECONDS}"
    return f"{claim}.{_signature(claim, secret)}"


def credential_in(delegation: str, secret: str) -> Credential | None:
    """None if it is forged or has expired."""
    claim, _, signature = delegation.rpartition(".")
    if not hmac.compare_digest(signature.encode(), _signature(claim, secret).encode()):
        return None
    kind, digest, expiry = claim.removeprefix(PREFIX).split(".")
    if int(expiry) < time.time():
        return None
    return Credential("key" if kind == "key" else "login", bytes.fromhex(digest))


def _signature(claim: str, secret: str) -> str:
    return hmac.new(secret.encode(), f"delegation:{claim}".encode(), "sha256").hexdigest()
