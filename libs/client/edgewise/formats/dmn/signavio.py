"""Where Signavio's files go beyond the standard."""

from xml.etree.ElementTree import Element

from edgewise.formats.dmn.markup import Document

_OWN_LOGIC = {
    "MultiInstanceDecisionLogic": "Signavio's multi-instance logic",
    "ReferencedService": "a linked Signavio diagram",
}


def wrote(document: Document) -> bool:
    marks = (document.root.get("exporter", ""), *document.prefixes, *document.prefixes.values())
    return any(word in mark.lower() for mark in marks for word in ("signavio", "sigext"))


def logic_needed(element: Element) -> str | None:
    tags = (each.tag.rpartition("}")[2] for each in element.iterfind("extensionElements/*"))
    return next(filter(None, map(_OWN_LOGIC.get, tags)), None)
