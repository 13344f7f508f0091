"""The numbers that Word shows before paragraphs. A DOCX stores only the rules for counting them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from docx.oxml.ns import qn
from lxml.etree import _Element as Element

from edgewise_platform.extraction.numerals import written

_LONGEST_CHAIN = 20


def setting(element: Element | None, *path: str) -> str | None:
    found = None if element is None else element.find("/".join(map(qn, path)))
    return None if found is None else str(found.get(qn("w:val"), ""))


def _by(parent: Element | None, tag: str, key: str) -> dict[str | None, Element]:
    return {} if parent is None else {each.get(qn(key)): each for each in parent.findall(qn(tag))}


class Numbering:
    def __init__(self, definitions: Element | None, styles: Element) -> None:
        self._lists = _by(definitions, "w:num", "w:numId")
        self._schemes = _by(definitions, "w:abstractNum", "w:abstractNumId")
        self._styles = _by(styles, "w:style", "w:styleId")
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def next_label(self, paragraph: Element) -> str:
        """Such as `2.1` or `(a)`, `-` for a bullet, or nothing. Ask in the document's order."""
        chain = list(self._with_styles(paragraph))
        list_id, stated = (
            next(filter(None, (setting(each, "w:pPr", "w:numPr", tag) for each in chain)), None)
            for tag in ("w:numId", "w:ilvl")
        )
        if list_id not in self._lists:
            return ""
        scheme_id, levels, restarts = self._definition(list_id)
        styles = {each.get(qn("w:styleId")) for each in chain[1:]}
        linked = (at for at, level in levels.items() if setting(level, "w:pStyle") in styles)
        depth = int(stated) if stated else next(linked, 0)
        if (level := levels.get(depth)) is None:
            return "-"

        def first(at: int) -> int:
            return int(restarts.get(at) or setting(levels.get(at), "w:start") or 0)

        counts = self._counts[scheme_id]  # lists of one scheme count on, unless they say otherwise
        if restarts.get(depth) and (list_id, depth) not in self._begun:
            counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts.get(depth, first(depth) - 1) + 1
        for at, other in levels.items():
            if at < depth:
                counts.setdefault(at, first(at))
            elif at > depth and depth < int(setting(other, "w:lvlRestart") or at):
                counts.pop(at, None)

        def part(match: re.Match[str]) -> str:
            at, is_legal = int(match[1]) - 1, setting(level, "w:isLgl") in ("", "1", "true")
            return written(counts.get(at, first(at)), "" if is_legal else _form(levels.get(at)))

        if _form(level) == "bullet":
            return "-"
        return re.sub(r"%([1-9])", part, (setting(level, "w:lvlText") or "")[:200]).strip()

    def _with_styles(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name = setting(paragraph, "w:pPr", "w:pStyle")
        for _ in range(_LONGEST_CHAIN):
            if (style := self._styles.get(name)) is None:
                return
            yield style
            name = setting(style, "w:basedOn")

    def _definition(
        self, list_id: str | None
    ) -> tuple[str | None, dict[int, Element], dict[int, str | None]]:
        scheme_id = setting(self._lists[list_id], "w:abstractNumId")
        if style := setting(self._schemes.get(scheme_id), "w:numStyleLink"):
            shared = setting(self._styles.get(style), "w:pPr", "w:numPr", "w:numId")
            scheme_id = setting(self._lists.get(shared), "w:abstractNumId")
        levels = {
            int(at or 0): each for at, each in _by(self._schemes.get(scheme_id), "w:lvl", "w:ilvl").items()
        }
        restarts = {}
        for at, override in _by(self._lists[list_id], "w:lvlOverride", "w:ilvl").items():
            restarts[int(at or 0)] = setting(override, "w:startOverride")
            levels |= {int(at or 0): each for each in override.findall(qn("w:lvl"))}
        return scheme_id, levels, restarts


def _form(level: Element | None) -> str:
    return setting(level, "w:numFmt") or "decimal"
