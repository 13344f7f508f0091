"""HTML, as the text of its body."""

import re
from collections.abc import Iterator
from itertools import groupby

from lxml import etree, html

from edgewise_platform.extraction.documents import Extracted, too_long
from edgewise_platform.extraction.numerals import written
from edgewise_platform.extraction.plain import decode
from edgewise_platform.extraction.scripts import scripted, struck
from edgewise_platform.extraction.tables import Cell, markdown_table, unmerged
from edgewise_platform.extraction.visibility import drop_hidden

_PARAGRAPHS = frozenset(
    {"address", "article", "aside", "blockquote", "dl", "figure", "footer", "form", "header", "hr", "main"}
    | {"nav", "ol", "p", "section", "table", "ul"}
)
_LINES = frozenset({"br", "caption", "dd", "div", "dt", "figcaption", "option", "summary", "td", "th", "tr"})
# These stand in for layout until white space has been collapsed. The parser never gives them.
_PARAGRAPH, _LINE, _SPACE = "\ud800", "\ud801", "\ud802"
_GAP = re.compile(f"[ {_PARAGRAPH}{_LINE}]+")
_BREAKS = re.compile(f"([{_PARAGRAPH}{_LINE}]+)")
_NUMBER_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def read_html(content: bytes, max_characters: int, named: str | None) -> Extracted:
    source, encoding = decode(content, named)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="replace"), parser) if source.strip() else None
    if root is None:
        return Extracted("", "html", encoding=encoding)
    title = " ".join(root.findtext("head/title", "").split()) or None
    drop_hidden(root)
    text = _laid_out(_text_of(root, max_characters))
    if len(text) > max_characters:
        raise too_long(max_characters)
    return Extracted(text, "html", title, None, encoding)


def _laid_out(text: str) -> str:
    def gap(match: re.Match[str]) -> str:
        return "\n\n" if _PARAGRAPH in match[0] else "\n" if _LINE in match[0] else " "

    return (
        _GAP.sub(gap, re.sub(r"\s", " ", text)).replace(_SPACE + "n", "\n").replace(_SPACE + "s", " ").strip()
    )


def _verbatim(text: str) -> str:
    return _PARAGRAPH + text.expandtabs(4).replace("\n", _SPACE + "n").replace(" ", _SPACE + "s") + _PARAGRAPH


def _text_of(element: html.HtmlElement, max_characters: int, marker: str = "-") -> str:
    tag = element.tag
    if tag == "pre":
        return _verbatim(element.text_content().strip("\n"))
    if tag == "table" and element.find(".//table") is None:  # one that holds others is only a layout
        captions = "".join(_text_of(caption, max_characters) for caption in element.iter("caption"))
        rows = unmerged(_rows(element, max_characters), max_characters)
        return captions + _verbatim(markdown_table(rows, max_characters))
    markers = dict(_numbered(element)) if tag == "ol" else {}
    inner = (element.text or "") + "".join(
        _text_of(child, max_characters, markers.get(child, "-")) + (child.tail or "") for child in element
    )
    if re.fullmatch("h[1-6]", tag):
        return f"{_PARAGRAPH}{'#' * int(tag[1])} {_GAP.sub(' ', inner)}{_PARAGRAPH}"
    if tag in ("sup", "sub"):
        return scripted(inner, is_raised=tag == "sup")
    if tag in ("del", "s", "strike"):
        inner = "".join(each if _GAP.fullmatch(each) else struck(each) for each in _BREAKS.split(inner))
    if tag == "li":
        return f"{_LINE}{marker} {inner.strip().strip(_PARAGRAPH + _LINE)}{_LINE}"
    around = _PARAGRAPH if tag in _PARAGRAPHS else _LINE if tag in _LINES else ""
    return around + inner + around


def _numbered(ordered: html.HtmlElement) -> Iterator[tuple[html.HtmlElement, str]]:
    items = ordered.findall("li")
    first, step = (1, 1) if ordered.get("reversed") is None else (len(items), -1)
    number = _integer(ordered, "start", first)
    for item in items:
        number = _integer(item, "value", number)
        yield item, f"{written(number, _NUMBER_FORMS.get(ordered.get('type'), ''))}."
        number += step


def _rows(table: html.HtmlElement, max_characters: int) -> Iterator[list[Cell]]:
    """A cell ends with its section at the latest, and a rowspan of 0 reaches that far."""
    for _, section in groupby(table.iter("tr"), key=lambda row: row.getparent()):
        rows = list(section)
        for number, row in enumerate(rows):
            left = len(rows) - number
            yield [
                Cell(
                    _laid_out(_text_of(cell, max_characters)),
                    max(_integer(cell, "colspan", 1), 1),
                    min(max(_integer(cell, "rowspan", 1) or left, 1), left),
                )
                for cell in row.iter("td", "th")
            ]


def _integer(element: html.HtmlElement, attribute: str, default: int) -> int:
    found = re.match(r"\s*([-+]?[0-9]{1,9})", element.get(attribute, ""))
    return int(found[1]) if found else default
