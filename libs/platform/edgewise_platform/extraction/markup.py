"""HTML, as the text that a reader of the page sees."""

import re

from lxml import etree, html

from edgewise_platform.extraction.documents import Extracted, too_long
from edgewise_platform.extraction.plain import decode, markdown_table

_UNSEEN = frozenset({"head", "script", "style", "template", "noscript", "svg", "iframe", "object"})
_PARAGRAPHS = frozenset(
    {"address", "article", "aside", "blockquote", "dl", "figure", "footer", "form", "header", "hr", "main"}
    | {"nav", "ol", "p", "section", "table", "ul"}
)
_LINES = frozenset({"br", "caption", "dd", "div", "dt", "figcaption", "option", "summary", "td", "th", "tr"})
# These stand in for layout until white space has been collapsed. The parser never gives them.
_PARAGRAPH, _LINE, _SPACE = "\ud800", "\ud801", "\ud802"
_GAP = re.compile(f"[ {_PARAGRAPH}{_LINE}]+")


def read_html(content: bytes, max_characters: int) -> Extracted:
    declared = re.search(rb"""(?i)<meta[^>]{1,200}?charset=["']?([\w-]+)""", content[:4096])
    source, encoding = decode(content, declared[1].decode() if declared else None)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="replace"), parser) if source.strip() else None
    if root is None:
        return Extracted("", "html", encoding=encoding)
    text = _laid_out(_text_of(root))
    if len(text) > max_characters:
        raise too_long(max_characters)
    return Extracted(text, "html", " ".join(root.findtext("head/title", "").split()) or None, None, encoding)


def _laid_out(text: str) -> str:
    def gap(match: re.Match[str]) -> str:
        return "\n\n" if _PARAGRAPH in match[0] else "\n" if _LINE in match[0] else " "

    return (
        _GAP.sub(gap, re.sub(r"\s", " ", text)).replace(_SPACE + "n", "\n").replace(_SPACE + "s", " ").strip()
    )


def _verbatim(text: str) -> str:
    return _PARAGRAPH + text.expandtabs(4).replace("\n", _SPACE + "n").replace(" ", _SPACE + "s") + _PARAGRAPH


def _text_of(element: html.HtmlElement) -> str:
    tag = element.tag
    if tag in _UNSEEN or element.get("hidden") is not None:
        return ""
    if tag == "pre":
        return _verbatim(element.text_content().strip("\n"))
    if tag == "table" and element.find(".//table") is None:  # one that holds others is only a layout
        rows = ([_laid_out(_text_of(cell)) for cell in row.iter("td", "th")] for row in element.iter("tr"))
        return "".join(map(_text_of, element.iter("caption"))) + _verbatim(markdown_table(rows))
    inner = (element.text or "") + "".join(_text_of(child) + (child.tail or "") for child in element)
    if re.fullmatch("h[1-6]", tag):
        return f"{_PARAGRAPH}{'#' * int(tag[1])} {_GAP.sub(' ', inner)}{_PARAGRAPH}"
    if tag == "li":
        return f"{_LINE}- {inner.strip().strip(_PARAGRAPH + _LINE)}{_LINE}"
    around = _PARAGRAPH if tag in _PARAGRAPHS else _LINE if tag in _LINES else ""
    return around + inner + around
