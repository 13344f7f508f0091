import asyncio
import json
import os

from edgewise_platform.extraction import reading
from edgewise_platform.extraction.documents import Extracted, ExtractionError, format_of, too_long
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.processes import TooMuchOutput, python_module, run_bounded

_SMALL_BYTES = 1_000_000
_MOST_BYTES_PER_CHARACTER = 6  # as JSON escapes one


class Extractor:
    """Parsers get a process of their own, where a hostile file can neither stall nor exhaust the service."""

    def __init__(self) -> None:
        self._slots = Slots(min(os.cpu_count() or 1, 4))

    async def extract(
        self,
        content: bytes,
        name: str = "",
        media_type: str = "",
        *,
        max_characters: int = 10_000_000,
        encoding: str | None = None,
    ) -> Extracted:
        """Raises ExtractionError. A text is never cut short."""
        document_format = format_of(content, name, media_type)
        if document_format in ("text", "markdown", "csv") and len(content) <= _SMALL_BYTES:
            return await asyncio.to_thread(reading.read, content, document_format, max_characters, encoding)
        try:
            async with self._slots.taken():
                exited = await run_bounded(
                    python_module(reading.__name__, document_format, max_characters, encoding or ""),
                    content,
                    seconds=reading.SECONDS,
                    max_output_bytes=_MOST_BYTES_PER_CHARACTER * max_characters + 10_000,
                )
        except TooMuchOutput:
            raise too_long(max_characters) from None
        except TimeoutError:
            message = f"The document takes more than {reading.SECONDS} seconds to read."
            raise ExtractionError("document_too_large", message) from None
        if exited.status:
            message = (
                f"The reader of {document_format.upper()} stopped on this document (status {exited.status})."
            )
            raise ExtractionError("broken_document", message)
        reply = json.loads(exited.output)
        if "code" in reply:
            raise ExtractionError(**reply)
        return Extracted(**reply)
