"""Signed links. Nothing is stored, so a link from one executor works at any other."""

import hmac
import struct
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import UTC, datetime
from urllib.parse import quote
from uuid import UUID

from edgewise.client import DEFAULT_URL
from edgewise.models.files import File, Link
from edgewise_core.nodes.data.files import DEFAULT_LINK_SECONDS
from edgewise_platform.refusals import NotFound
from edgewise_platform.settings import Settings

_CLAIM = struct.Struct("!16s16sQ")
"""The tenant, the file, and when the link expires."""


class Links:
    def __init__(self, settings: Settings) -> None:
        self._key = hmac.digest(settings.needed("internal_secret").encode(), b"file links", "sha256")
        self._address = (settings.public_url or settings.url or DEFAULT_URL).rstrip("/")

    def make(self, tenant_id: UUID, file: File, expires_in: int = DEFAULT_LINK_SECONDS) -> Link:
        expiry = int(time.time()) + 1 + expires_in
        claim = _CLAIM.pack(tenant_id.bytes, file.file_id.bytes, expiry)
        token = urlsafe_b64encode(claim + self._signature(claim)).decode()
        # The name is for show: many clients tell a file's kind by the end of its URL.
        url = f"{self._address}/downloads/{token}/{quote(file.name, safe='')}"
        return Link(url=url, expires_at=datetime.fromtimestamp(expiry, UTC))

    def open(self, token: str) -> tuple[UUID, UUID]:
        """The tenant and the file that a link was made for."""
        try:
            signed = urlsafe_b64decode(token)
        except ValueError:
            signed = b""
        claim = signed[: _CLAIM.size]
        if not hmac.compare_digest(signed[_CLAIM.size :], self._signature(claim)):
            raise NotFound("link_not_found", "This installation made no such link. Was it copied whole?")
        tenant_id, file_id, expiry = _CLAIM.unpack(claim)
        if time.time() >= expiry:
            raise NotFound("link_expired", "The link has expired. Ask for a new one.")
        return UUID(bytes=tenant_id), UUID(bytes=file_id)

    def _signature(self, claim: bytes) -> bytes:
        return hmac.digest(self._key, claim, "sha256")
