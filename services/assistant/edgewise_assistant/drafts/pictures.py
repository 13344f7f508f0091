"""An uploaded file as a model takes it."""

import re
from base64 import b64encode
from uuid import UUID

from edgewise import Client
from edgewise_core.values import JsonObject
from edgewise_platform.refusals import Invalid, TooLarge, over_limit

_PDF = "application/pdf"
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    _PDF: rb"%PDF-",
}


async def picture_part(client: Client, file_id: UUID, max_bytes: int) -> JsonObject:
    """The type is read from the content, whatever the upload claimed."""
    file = await client.get_file(file_id)
    if file.size > max_bytes:
        raise over_limit("max_image_bytes", f"The picture is over {max_bytes:,} bytes", TooLarge)
    content = await client.download_file(file_id)
    kind = next((kind for kind, start in _SIGNATURES.items() if re.match(start, content, re.DOTALL)), None)
    if kind is None:
        raise Invalid(
            "unsupported_image", f"{file.name} is not a PNG, JPEG, GIF, WebP or PDF. Convert it to one."
        )
    url = f"data:{kind};base64,{b64encode(content).decode()}"
    if kind == _PDF:
        return {"type": "file", "file": {"filename": "flowchart.pdf", "file_data": url}}
    return {"type": "image_url", "image_url": {"url": url}}
