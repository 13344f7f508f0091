"""Fetches the pictures that a node is given.

A model's server gets their bytes and never an address, which it would fetch outside the egress rule.
"""

import re
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from uuid import UUID

from edgewise_core.values import Json, NodeFailure, preview
from edgewise_executor.store.files.store import Files
from edgewise_platform.egress.http import Egress, web_url
from edgewise_platform.refusals import NotFound

_MOST_BYTES = 30_000_000
_MOST_PICTURES = 50
_OWN_LINK = re.compile(r"/downloads/([^/]+)/")
_SIGNATURES = {
    "png": re.compile(rb"\x89PNG\r\n"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8[79]a"),
    "webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
}


@dataclass(frozen=True, slots=True)
class Picture:
    content: bytes
    format: str

    @property
    def media_type(self) -> str:
        return f"image/{self.format}"

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.content).decode()}"


def picture_of(content: bytes, what: str) -> Picture:
    for name, signature in _SIGNATURES.items():
        if signature.match(content):
            return Picture(content, name)
    raise NodeFailure("not_an_image", f"{what} is not a PNG, JPEG, GIF or WebP image.")


def decoded(text: str, what: str) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        raise NodeFailure("not_an_image", f"{what} is not valid Base64.") from None


class Pictures:
    def __init__(self, files: Files, egress: Egress) -> None:
        self._files = files
        self._egress = egress

    async def read_all(self, tenant_id: UUID, given: Json) -> list[Picture]:
        references = [
            each for each in (given if isinstance(given, list) else [given]) if each not in (None, "")
        ]
        pictures: list[Picture] = []
        for reference in references:
            pictures.append(picture_of(await self._content(tenant_id, reference), preview(reference)))
            if len(references) > _MOST_PICTURES or sum(len(each.content) for each in pictures) > _MOST_BYTES:
                message = (
                    f"A model is sent at most {_MOST_PICTURES} pictures, of {_MOST_BYTES:,} bytes in all."
                )
                raise NodeFailure("limit_exceeded", message)
        return pictures

    async def download(self, address: str) -> bytes:
        url = web_url(address)
        reply = await self._egress.request("GET", url, max_bytes=_MOST_BYTES)
        if reply.status != HTTPStatus.OK:
            raise reply.failure(url.host or "")
        return reply.content

    async def _content(self, tenant_id: UUID, reference: Json) -> bytes:
        if isinstance(reference, str) and reference.startswith("data:"):
            return decoded(reference.partition(",")[2], preview(reference))
        if isinstance(reference, str) and reference.lower().startswith(("http://", "https://")):
            if not (file_id := self._linked_file(reference)):
                return await self.download(reference)
            reference = str(file_id)
        return (await self._files.read(tenant_id, reference))[1]

    def _linked_file(self, address: str) -> UUID | None:
        """The installation's own address is usually private, so its links are read and not fetched."""
        with suppress(NotFound):
            if link := _OWN_LINK.search(address):
                return self._files.links.open(link[1])[1]
        return None
