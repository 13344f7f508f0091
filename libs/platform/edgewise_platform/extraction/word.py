"""DOCX: the body, its notes, headers and footers, with tracked changes as if they were accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import groupby

import docx
from docx.document import Document
from docx.opc.part import Part
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from lxml.etree import _Element as Element

from edgewise_platform.extraction.documents import Extracted, unsupported
from edgewise_platform.extraction.numbering import Numbering, setting
from edgewise_platform.extraction.scripts import scripted, struck
from edgewise_platform.extraction.tables import Cell, markdown_table, unmerged

_PARAGRAPH, _TABLE, _TEXT = qn("w:p"), qn("w:tbl"), qn("w:t")
_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTE_MARKS = {qn("w:footnoteReference"): "", qn("w:endnoteReference"): "e"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"  # repeats a text box
_UNSEEN = frozenset({qn("w:pPr"), qn("w:del"), qn("w:moveFrom"), _FALLBACK})
_RUN, _LINK, _SIMPLE_FIELD, _FIELD_MARK = map(qn, ("w:r", "w:hyperlink", "w:fldSimple", "w:fldChar"))
_MATH_TEXT, _RAISED, _LOWERED, _FRACTION, _ROOT, _BRACKETS = (
    qn(f"m:{tag}") for tag in ("t", "sup", "sub", "f", "rad", "d")
)
_PIECES = (_TEXT, _PARAGRAPH, _LINK, _SIMPLE_FIELD, _FIELD_MARK, *_CHARACTERS, *_NOTE_MARKS)
_MATH = (_MATH_TEXT, _RAISED, _LOWERED, _FRACTION, _ROOT, _BRACKETS)
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s\\][^"]*?)(?:"|\s*$)')
_MEANINGFUL = frozenset(map(qn, ("w:vanish", "w:strike", "w:dstrike", "w:vertAlign")))
_ON = ("", "1", "true", "on")
_LABEL, _SHOWN = "label", "shown"
"""Attributes of our own, for what is known only from other parts of the file."""


def read_docx(content: bytes, max_characters: int, _encoding: str | None) -> Extracted:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(name.startswith("word/") for name in archive.namelist()):
            raise unsupported("a ZIP archive or a presentation")
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    by_id = {style.style_id: style.element for style in document.styles}

    definitions = next((root for root, _ in _parts(document, "numbering")), None)
    numbering = Numbering(definitions, document.styles.element)

    def read(parent: Element, part: Part) -> str:
        _apply_styles(parent, by_id)
        _annotate(parent, part, numbering)
        blocks = [
            _table(block, max_characters) if block.tag == _TABLE else _paragraph(block, styles)
            for block in _outermost(parent, _PARAGRAPH, _TABLE)
        ]
        return "\n\n".join(filter(None, blocks))

    blocks = [
        *dict.fromkeys(read(*each) for each in _parts(document, "header")),
        read(document.element.body, document.part),
        *(
            f"[^{mark}{note.get(qn('w:id'))}]: {text}"
            for kind, mark in (("footnotes", ""), ("endnotes", "e"))
            for notes, part in _parts(document, kind)
            for note in notes
            if (text := read(note, part))
        ),
        *dict.fromkeys(read(*each) for each in _parts(document, "footer")),
    ]
    return Extracted("\n\n".join(filter(None, blocks)), "docx", document.core_properties.title or None)


def _parts(document: Document, kind: str) -> list[tuple[Element, Part]]:
    links = [
        link
        for link in document.part.rels.values()
        if link.reltype.endswith(f"/{kind}") and not link.is_external
    ]
    return [(parse_xml(part.blob), part) for part in dict.fromkeys(link.target_part for link in links)]


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Looks inside content controls and insertions too, which python-docx's own lists pass over."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN and not (
            child.tag == _RUN and setting(child, "w:rPr", "w:vanish") in _ON
        ):
            yield from _outermost(child, *tags)


def _apply_styles(parent: Element, styles: dict[str, Element]) -> None:
    """Gives each run what its own style, or else its paragraph's, says of how it reads."""

    @cache
    def stated(name: str | None) -> list[Element]:
        found, seen = [], set()
        while name in styles and name not in seen:
            seen.add(name)
            found += [each for each in styles[name].findall(f"{qn('w:rPr')}/*") if each.tag in _MEANINGFUL]
            name = setting(styles[name], "w:basedOn")
        return found

    for run in list(parent.iter(_RUN)):
        paragraph = next(run.iterancestors(_PARAGRAPH), None)
        for each in stated(setting(run, "w:rPr", "w:rStyle")) + stated(
            setting(paragraph, "w:pPr", "w:pStyle")
        ):
            run.get_or_add_rPr().append(copy(each))  # the first of a kind counts


def _annotate(parent: Element, part: Part, numbering: Numbering) -> None:
    fields: list[str] = []  # the instructions of those that are open
    for each in _outermost(parent, _PARAGRAPH, _LINK, _SIMPLE_FIELD):
        is_deleted = each.find("/".join(map(qn, ("w:pPr", "w:rPr", "w:del")))) is not None
        if each.tag == _PARAGRAPH and not is_deleted:
            each.set(_LABEL, numbering.next_label(each))
        elif link := part.rels.get(each.get(qn("r:id"))):
            anchor = each.get(qn("w:anchor"))
            each.set(_SHOWN, link.target_ref + (f"#{anchor}" if anchor else ""))
        elif target := _LINK_FIELD.match(each.get(qn("w:instr"), "")):
            each.set(_SHOWN, target[1])
        _annotate(each, part, numbering)
    for each in _outermost(parent, _FIELD_MARK, qn("w:instrText")) if parent.tag == _PARAGRAPH else ():
        kind = each.get(qn("w:fldCharType"))
        if kind == "begin":
            fields.append("")
        elif fields and kind is None:
            fields[-1] += each.text or ""
        elif fields and kind == "end" and (target := _LINK_FIELD.match(fields.pop())):
            each.set(_SHOWN, f" ({target[1]})")


def _text(element: Element) -> str:
    def look(piece: Element) -> tuple[str | None, bool]:
        if piece.tag != _TEXT:
            return None, False
        run = piece.getparent()
        is_struck = any(setting(run, "w:rPr", line) in _ON for line in ("w:strike", "w:dstrike"))
        return setting(run, "w:rPr", "w:vertAlign"), is_struck

    def joined(where: str | None, pieces: Iterator[Element], *, is_struck: bool) -> str:
        text = "".join(map(_piece, pieces))
        if where in ("superscript", "subscript"):
            text = scripted(text, is_raised=where == "superscript")
        return struck(text) if is_struck else text

    groups = groupby(_outermost(element, *_PIECES, *_MATH), look)
    return "".join(joined(where, pieces, is_struck=is_struck) for (where, is_struck), pieces in groups)


def _piece(part: Element) -> str:
    tag, shown = str(part.tag), part.get(_SHOWN, "")
    if tag == _PARAGRAPH:
        return f"\n{_labelled(part)}\n"
    if tag in (_LINK, _SIMPLE_FIELD):
        text = _text(part)
        return f"[{text}]({shown})" if shown and text and text != shown else text
    if tag in _NOTE_MARKS:
        return f"[^{_NOTE_MARKS[tag]}{part.get(qn('w:id'))}]"
    return _formula(part) if tag in _MATH else _CHARACTERS.get(tag, part.text or shown)


def _formula(part: Element) -> str:
    if part.tag in (_RAISED, _LOWERED):
        return scripted(_text(part), is_raised=part.tag == _RAISED)
    terms = [text for text in map(_text, part) if text]
    if part.tag == _FRACTION:
        return "/".join(f"({term})" for term in terms)
    if part.tag == _ROOT:
        return f"{scripted(''.join(terms[:-1]), is_raised=True)}√({''.join(terms[-1:])})"
    if part.tag == _BRACKETS:
        marks = {str(mark.tag): str(mark.get(qn("m:val"), "")) for mark in part.findall(f"{qn('m:dPr')}/*")}
        return (
            marks.get(qn("m:begChr"), "(")
            + marks.get(qn("m:sepChr"), "|").join(terms)
            + marks.get(qn("m:endChr"), ")")
        )
    return part.text or ""


def _labelled(paragraph: Element) -> str:
    return (text := _text(paragraph).strip()) and f"{paragraph.get(_LABEL, '')} {text}".strip()


def _paragraph(paragraph: Element, styles: dict[str, str]) -> str:
    style = styles.get(setting(paragraph, "w:pPr", "w:pStyle") or "", "")
    heading = re.fullmatch("title|heading ([1-6])", style)
    return (text := _labelled(paragraph)) and (f"{'#' * int(heading[1] or 1)} {text}" if heading else text)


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
        above[column] = _text(cell).strip() or (above.get(column, "") if goes_on else "")
        columns = _count(cell, "w:tcPr", "w:gridSpan") or 1
        yield Cell(above[column], columns)
        column += columns


def _count(element: Element, *path: str) -> int:
    written = setting(element, *path) or ""
    return int(written[:9]) if written.isdecimal() else 0
