"""Cuts a document into passages, at the largest breaks that keep each within its size."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADING_OR_CODE = re.compile(r"^(?:```.*?(?:^```|\Z)|(#{1,6}) +([^\n]+))", re.MULTILINE | re.DOTALL)
_LONGEST_HEADINGS = 200
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?]\s|[\u3002\uff01\uff1f]", r"\s")]
"""After a paragraph, a line, a sentence and a word."""


class Chunk(NamedTuple):
    headings: str
    """Those that it comes below, which often say what it is about."""
    content: str


def chunks_of(text: str, size: int, overlap: int, *, has_headings: bool) -> list[Chunk]:
    """A passage never spans two sections."""
    chunks: list[Chunk] = []
    path: list[tuple[int, str]] = []
    start = body_start = 0

    def end_section(end: int) -> None:
        headings = " > ".join(title for _, title in path)[-_LONGEST_HEADINGS:]
        chunks.extend(Chunk(headings, content) for content in _pieces(text[start:end], size, overlap))

    for found in _HEADING_OR_CODE.finditer(text) if has_headings else ():
        if found[1]:
            if text[body_start : found.start()].strip():  # a bare heading stays with what follows it
                end_section(found.start())
                start = found.start()
            level, body_start = len(found[1]), found.end()
            path = [*(above for above in path if above[0] < level), (level, found[2].strip())]
    end_section(len(text))
    return chunks


def _pieces(text: str, size: int, overlap: int) -> Iterator[str]:
    start = 0
    while start + size < len(text):
        # Past the middle, and so past the overlap: every piece gets further than the one before.
        ends = _breaks(text, start + size * 2 // 3, start + size)
        end = ends[-1] if ends else start + size
        if piece := text[start:end].strip():
            yield piece
        starts = _breaks(text[end - overlap : end].rstrip(), 0, overlap)
        start = end - overlap + starts[0] if starts else end
    if piece := text[start:].strip():
        yield piece


def _breaks(text: str, start: int, end: int) -> list[int]:
    """Those of the largest kind that there is."""
    found = ([match.end() for match in kind.finditer(text, start, end)] for kind in _BREAKS)
    return next(filter(None, found), [])
