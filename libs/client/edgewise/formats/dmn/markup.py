"""Reads a DMN file's XML. It has no document type, so there is nothing to fetch and no entity to expand."""

import json
import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from edgewise.formats.documents import CUT_OFF
from edgewise.refusals import Invalid

OURS = "urn:edgewise:dmn"
"""The namespace of the attributes that an export adds."""
KEY = f"{OURS}}}key"
"""An input's, an output's or a rule's name here, where DMN needs another."""
INTERNAL = f"{OURS}}}internal"
"""Marks a decision that is none of the run's outputs."""
EXPORTER = "Edgewise"
_MODEL = re.compile(r"https?://www\.omg\.org/spec/DMN/\d{8}/(?:MODEL/?|dmn(?:11)?\.xsd)")
_DEEPEST = 100
_AT_AN_EARLY_END = (
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
)


@dataclass(frozen=True, slots=True)
class Document:
    root: Element
    """DMN's own elements have no namespace here, so that every version reads alike."""
    namespace: str
    """Of the version."""
    prefixes: dict[str, str]


def is_xml(content: bytes) -> bool:
    start = content[:1024].decode(json.detect_encoding(content), errors="ignore")
    return re.match(r"\s*<(?:\?xml|!|[A-Za-z_])", start) is not None


def read_xml(content: bytes) -> Document:
    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator="}")
    prefixes: dict[str, str] = {}
    open_names: list[str] = []
    first: list[str] = []

    def broken(why: str) -> Invalid:
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber + 1
        message = f"The file breaks at line {line}, column {column}: {why}."
        return Invalid("broken_file", message, line=line, column=column)

    def start(name: str, attributes: dict[str, str]) -> None:
        namespace, _, local = name.rpartition("}")
        if not first:
            if local != "definitions" or not _MODEL.fullmatch(namespace):
                raise Invalid("unknown_format", "The file is XML, but not a model in DMN 1.1 to 1.5.")
            first.append(namespace)
        if len(open_names) == _DEEPEST:
            raise broken(f"its elements are nested more than {_DEEPEST} deep")
        open_names.append(local if namespace == first[0] else f"{{{namespace}}}{local}")
        builder.start(open_names[-1], attributes)

    def refuse_document_type(*_: object) -> None:
        raise broken("it has a DOCTYPE, which DMN does not use; remove it")

    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_document_type
    parser.StartNamespaceDeclHandler = lambda prefix, uri: prefixes.setdefault(prefix or "", uri or "")
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_names.pop())
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(content.lstrip(b" \t\r\n"), True)  # noqa: FBT003
    except expat.ExpatError as error:
        why = expat.ErrorString(error.code)
        raise broken(CUT_OFF if why in _AT_AN_EARLY_END else why) from None
    except (ValueError, LookupError):
        raise broken("its encoding cannot be read; save it as UTF-8") from None
    return Document(builder.close(), first[0], prefixes)


def text_of(element: Element | None, path: str = "text") -> str:
    return "" if element is None else (element.findtext(path) or "").strip()


def tidy(name: str | None) -> str:
    """As a formula reads a name."""
    return " ".join((name or "").split())


def attribute(element: Element, name: str) -> str:
    """Of another namespace than DMN's, whichever that is."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")
