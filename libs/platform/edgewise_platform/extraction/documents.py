"""What an extraction gives, and how a document's format is told."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

Format: TypeAlias = Literal["text", "markdown", "html", "csv", "pdf", "docx", "xlsx"]

_BY_SUFFIX: dict[str, Format] = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".csv": "csv",
    ".tsv": "csv",
}
_BY_MEDIA_TYPE: dict[str, Format] = {
    "text/markdown": "markdown",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
}
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"{\\rtf": "an RTF file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"\x1f\x8b": "a gzip archive",
}


@dataclass(frozen=True, slots=True)
class Extracted:
    text: str
    """Headings, lists and tables are written as Markdown. Lines end in \\n, and there is no NUL."""
    format: Format
    title: str | None = None
    pages: int | None = None
    encoding: str | None = None
    """What a text format was read as."""


class ExtractionError(Exception):
    """The code is `unsupported_document`, `broken_document`, `unreadable_text` or `document_too_large`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def unsupported(what: str) -> ExtractionError:
    return ExtractionError(
        "unsupported_document", f"The document is {what}. Send text, Markdown, HTML, CSV, PDF, DOCX or XLSX."
    )


def too_long(max_characters: int) -> ExtractionError:
    return ExtractionError("document_too_large", f"The document has over {max_characters:,} characters.")


def format_of(content: bytes, name: str, media_type: str) -> Format:
    """Binary formats are told by their content, as names often lie. Text formats look much alike."""
    suffix = PurePosixPath(name).suffix.lower()
    if content.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in content[:1024]):
        return "pdf"
    if content.startswith(b"PK\x03\x04"):
        return "xlsx" if b"xl/workbook.xml" in content and b"word/document" not in content else "docx"
    for start, kind in _OTHER_KINDS.items():
        if content.startswith(start):
            raise unsupported(kind)
    if named := _BY_SUFFIX.get(suffix) or _BY_MEDIA_TYPE.get(media_type.partition(";")[0].strip().lower()):
        return named
    if re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", content[:1024]):
        return "html"
    if suffix in (".pdf", ".docx", ".xlsx"):
        raise ExtractionError(
            "broken_document", f"The document is named {suffix}, but is not in that format."
        )
    return "text"
