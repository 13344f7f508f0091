"""Where Camunda's files mean something else than the standard says."""

import re
from dataclasses import replace
from functools import lru_cache

from edgewise_authoring.formats.dmn.markup import EXPORTER, Document
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.nodes.dmn.lowering import STANDARD

_TEXT = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_CONSTANT = re.compile(r'"[^"\\$#]*"|-?[0-9]+(?:\.[0-9]+)?|true|false|null')
_JUEL = re.compile(r"[$#]\{")
_METHOD = re.compile(r"\.\s*(?:get|is|to)[A-Z]\w*\s*\(|\.\s*(?:size|length|equals|contains)\s*\(")
_EXTERNAL = re.compile(r"\)\s*external\s*\{")
_DEFAULT_VARIABLE = "cellInput"


def wrote(document: Document) -> bool:
    root = document.root
    if root.get("exporter") == EXPORTER:
        return False
    marks = (root.get("exporter", ""), root.get("namespace", ""), *document.prefixes.values())
    return any(word in mark.lower() for mark in marks for word in ("camunda", "bpmn.io", "dmn-js"))


def is_constant(text: str) -> bool:
    """Such a text means the same in FEEL and in the languages that Camunda runs."""
    return _CONSTANT.fullmatch(text) is not None


def calls_java(text: str) -> bool:
    return "external" in text and _EXTERNAL.search(_TEXT.sub('""', text)) is not None


def language_needed(text: str, *, is_test: bool, may_be_juel: bool) -> str | None:
    """For a formula that does not say that it is anything but FEEL. In DMN 1.1, Camunda's default is JUEL."""
    code = _TEXT.sub('""', text)
    if _JUEL.search(code):
        return "JUEL"
    if _METHOD.search(code):
        return "Java"
    if may_be_juel:
        try:
            (parse_tests if is_test else parse_formula)(text, STANDARD)
        except FormulaError:
            return "JUEL"
    return None


def as_tests(cell: str, variable: str) -> str:
    """With `?` for the column's own name for its value."""
    variable = variable or _DEFAULT_VARIABLE
    return _renamed(cell, variable) if variable in cell else cell


@lru_cache(maxsize=256)
def _renamed(cell: str, variable: str) -> str:
    try:
        tree = parse_tests(cell, replace(STANDARD, names=(variable,))).tree
    except FormulaError:
        return cell
    places = {part.at for part in t.parts_in(tree) if part == t.Name(variable)}
    for at in sorted(places, reverse=True):
        if cell.startswith(variable, at) and not cell[at + len(variable) :].lstrip().startswith("("):
            cell = cell[:at] + SUBJECT + cell[at + len(variable) :]
    return cell
