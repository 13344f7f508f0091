"""Where Camunda's files mean something else than the standard says."""

import re
from dataclasses import replace

from edgewise.formats.dmn.markup import EXPORTER, Document
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.nodes.dmn.lowering import STANDARD

_TEXT = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_CONSTANT = re.compile(r'"[^"\\$#]*"|-?[0-9]+(?:\.[0-9]+)?|true|false|null')
_LITERALS = re.compile(r'(?:"[^"\\]*+"|true|false|[-0-9.,<>=\[\]()\s])*+')
_JUEL = re.compile(r"[$#]\{")
_METHOD = re.compile(r"\.\s*(?:get|is|to)[A-Z]\w*\s*\(|\.\s*(?:size|length|equals|contains)\s*\(")
_EXTERNAL = re.compile(r"\)\s*external\s*\{")
_FIELD = re.compile(r"[^\W\d]\w*(?:\.\w+)+")
_MAKERS = {name: name for name in ("date", "time", "date and time")} | dict.fromkeys(
    ("days and time duration", "years and months duration"), "duration"
)
_DEFAULT_VARIABLE = "cellInput"


def wrote(document: Document) -> bool:
    root = document.root
    if root.get("exporter") == EXPORTER:
        return False
    if "camunda.org" in root.get("namespace", ""):  # its modelers' default; any other is the author's choice
        return True
    marks = (root.get("exporter", ""), *document.prefixes.values())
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
    """With `?` for the column's own name for its value. A cell may be a condition that never names it."""
    variable = variable or _DEFAULT_VARIABLE
    if _LITERALS.fullmatch(cell):
        return cell
    try:
        tree = parse_tests(cell, replace(STANDARD, names=(variable,))).tree
    except FormulaError:
        return cell
    places = {
        part.at
        for part in t.parts_in(tree)
        if part == t.Name(variable) and not cell[part.at + len(variable) :].lstrip().startswith("(")
    }
    for at in sorted(places, reverse=True):
        cell = cell[:at] + SUBJECT + cell[at + len(variable) :] if cell.startswith(variable, at) else cell
    if (
        not places
        and isinstance(tree, t.Apply)
        and tree.operator == "(in)"
        and _is_condition(tree.arguments[1])
    ):
        condition = f"({cell}\n)" if "//" in cell else f"({cell})"
        return (
            cell
            if "?" in _TEXT.sub("", cell)
            else f"{condition} = (if ? instance of boolean then ? else true)"
        )
    return cell


def as_typed(formula: str, wanted: str | None) -> str:
    """JSON has no times, so a column of times reads one from text. A bare input gets the type itself."""
    if (maker := _MAKERS.get(wanted or "")) and _FIELD.fullmatch(formula):
        return f"if {formula} instance of string then {maker}({formula}) else {formula}"
    return formula


def _is_condition(tree: t.Tree) -> bool:
    if isinstance(tree, t.Apply):
        return all(each.result.is_only("boolean") for each in OPERATORS[tree.operator].entries)
    return isinstance(tree, t.And | t.Or | t.Quantified | t.InstanceOf)
