"""DOCX: the body, with tracked changes as if they were accepted."""

import io
import re
import zipfile
from collections.abc import Iterator

import docx
from docx.oxml.ns import qn
from lxml.etree import _Element as Element

from edgewise_platform.extraction.documents import Extracted, unsupported
from edgewise_platform.extraction.tables import Cell, markdown_table, unmerged

_PARAGRAPH, _TABLE, _TEXT = qn("w:p"), qn("w:tbl"), qn("w:t")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # repeats a text box
_UNSEEN = frozenset({qn("w:pPr"), qn("w:del"), qn("w:moveFrom"), _FALLBACK})


def read_docx(content: bytes, max_characters: int) -> Extracted:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(name.startswith("word/") for name in archive.namelist()):
            raise unsupported("a ZIP archive, a spreadsheet or a presentation")
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    blocks = [
        _table(block, max_characters) if block.tag == _TABLE else _paragraph(block, styles)
        for block in _outermost(document.element.body, _PARAGRAPH, _TABLE)
    ]
    return Extracted("\n\n".join(filter(None, blocks)), "docx", document.core_properties.title or None)


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Looks inside content controls and insertions too, which python-docx's own lists pass over."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)


def _text(element: Element) -> str:
    return "".join(
        f"\n{_text(part)}\n" if part.tag == _PARAGRAPH else _CHARACTERS.get(str(part.tag), part.text or "")
        for part in _outermost(element, _TEXT, _PARAGRAPH, *_CHARACTERS)
    ).strip()


def _paragraph(paragraph: Element, styles: dict[str, str]) -> str:
    if not (text := _text(paragraph)):
        return ""
    named = paragraph.find(f"{qn('w:pPr')}/{qn('w:pStyle')}")
    style = "" if named is None else styles.get(named.get(qn("w:val"), ""), "")
    if heading := re.fullmatch("title|heading ([1-6])", style):
        return f"{'#' * int(heading[1] or 1)} {text}"
    is_item = paragraph.find(f"{qn('w:pPr')}/{qn('w:numPr')}") is not None or style.startswith("list ")
    return f"- {text}" if is_item else text


def _table(table: Element, max_characters: int) -> str:
    above: dict[int, str] = {}
    rows = [list(_cells(row, above)) for row in _outermost(table, qn("w:tr"))]
    return markdown_table(unmerged(rows, max_characters), max_characters)


def _cells(row: Element, above: dict[int, str]) -> Iterator[Cell]:
    """`above` keeps each column's last text, for a cell that is merged with the one over it."""
    if column := _count(row, "w:trPr", "w:gridBefore"):
        yield Cell("", column)
    for cell in _outermost(row, qn("w:tc")):
        merge = cell.find(f"{qn('w:tcPr')}/{qn('w:vMerge')}")
        goes_on = merge is not None and merge.get(qn("w:val")) != "restart"
        above[column] = _text(cell) or (above.get(column, "") if goes_on else "")
        columns = _count(cell, "w:tcPr", "w:gridSpan") or 1
        yield Cell(above[column], columns)
        column += columns


def _count(element: Element, *path: str) -> int:
    found = element.find("/".join(map(qn, path)))
    written = "" if found is None else found.get(qn("w:val"), "")
    return int(written[:9]) if written.isdecimal() else 0
