"""Reads a document here and now. Run as a program, it is the worker that reads one from standard input."""

import json
import logging
import pkgutil
import re
import sys
from dataclasses import asdict, replace
from typing import cast

from edgewise_platform.confinement import confine
from edgewise_platform.extraction.documents import Extracted, ExtractionError, Format, too_long

SECONDS = 120
_MEMORY_BYTES = 1_500_000_000
# By name, so that only the library that a document needs is loaded.
_READERS: dict[Format, str] = {
    "text": "plain:read_text",
    "markdown": "plain:read_text",
    "csv": "plain:read_csv",
    "html": "markup:read_html",
    "pdf": "pdf:read_pdf",
    "docx": "word:read_docx",
    "xlsx": "spreadsheet:read_xlsx",
}


def read(
    content: bytes, document_format: Format, max_characters: int, encoding: str | None = None
) -> Extracted:
    reader = pkgutil.resolve_name(f"edgewise_platform.extraction.{_READERS[document_format]}")
    found: Extracted = reader(content, max_characters, encoding)
    text = _storable(found.text)
    if len(text) > max_characters:
        raise too_long(max_characters)
    return replace(
        found, text=text, format=document_format, title=found.title and _storable(found.title)[:500]
    )


def _storable(text: str) -> str:
    return re.sub(r"\r\n?", "\n", re.sub("[\0\ud800-\udfff]", "", text))


def _work(document_format: Format, max_characters: int, encoding: str) -> dict[str, object]:
    try:
        return asdict(read(sys.stdin.buffer.read(), document_format, max_characters, encoding))
    except ExtractionError as error:
        return {"code": error.code, "message": error.message}
    except (MemoryError, RecursionError):
        return {
            "code": "document_too_large",
            "message": "The document is too large or too deeply nested to read.",
        }
    except Exception as error:  # noqa: BLE001 - a parser may raise anything at a damaged file
        cause = _storable(str(error))[:200].rstrip(".") or type(error).__name__
        return {
            "code": "broken_document",
            "message": f"The {document_format.upper()} cannot be read: {cause}.",
        }


if __name__ == "__main__":
    confine(memory_bytes=_MEMORY_BYTES, cpu_seconds=SECONDS)
    logging.disable()
    sys.stdout.buffer.write(
        json.dumps(
            _work(cast("Format", sys.argv[1]), int(sys.argv[2]), sys.argv[3]), ensure_ascii=False
        ).encode()
    )
