"""DOCX: the body, its notes, headers and footers, with tracked changes as if they were accepted."""

import io
import re
import zipfile
from collections.abc import Iterator

import docx
from docx.document import Document
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from lxml.etree import _Element as Element

from edgewise_platform.extraction.documents import Extracted, unsupported
from edgewise_platform.extraction.tables import Cell, markdown_table, unmerged

_PARAGRAPH, _TABLE, _TEXT = qn("w:p"), qn("w:tbl"), qn("w:t")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTE_MARKS = {qn("w:footnoteReference"): "", qn("w:endnoteReference"): "e"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # repeats a text box
_UNSEEN = frozenset({qn("w:pPr"), qn("w:del"), qn("w:moveFrom"), _FALLBACK})


def read_docx(content: bytes, max_characters: int) -> Extracted:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(name.startswith("word/") for name in archive.namelist()):
            raise unsupported("a ZIP archive, a spreadsheet or a presentation")
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}

    def read(parent: Element) -> str:
        blocks = [
            _table(block, max_characters) if block.tag == _TABLE else _paragraph(block, styles)
            for block in _outermost(parent, _PARAGRAPH, _TABLE)
        ]
        return "\n\n".join(filter(None, blocks))

    blocks = [
        *dict.fromkeys(map(read, _parts(document, "header"))),
        read(document.element.body),
        *(
            f"[^{mark}{note.get(qn('w:id'))}]: {text}"
            for kind, mark in (("footnotes", ""), ("endnotes", "e"))
            for part in _parts(document, kind)
            for note in part
            if (text := read(note))
        ),
        *dict.fromkeys(map(read, _parts(document, "footer"))),
    ]
    return Extracted("\n\n".join(filter(None, blocks)), "docx", document.core_properties.title or None)


def _parts(document: Document, kind: str) -> list[Element]:
    links = [
        link
        for link in document.part.rels.values()
        if link.reltype.endswith(f"/{kind}") and not link.is_external
    ]
    return [parse_xml(part.blob) for part in dict.fromkeys(link.target_part for link in links)]


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Looks inside content controls and insertions too, which python-docx's own lists pass over."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)


def _text(element: Element) -> str:
    return "".join(map(_piece, _outermost(element, _TEXT, _PARAGRAPH, *_CHARACTERS, *_NOTE_MARKS))).strip()


def _piece(part: Element) -> str:
    if part.tag == _PARAGRAPH:
        return f"\n{_text(part)}\n"
    if (tag := str(part.tag)) in _NOTE_MARKS:
        return f"[^{_NOTE_MARKS[tag]}{part.get(qn('w:id'))}]"
    return _CHARACTERS.get(tag, part.text or "")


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
