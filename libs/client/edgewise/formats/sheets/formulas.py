"""Cells that hold a formula, and not a value."""

import re
from collections.abc import Mapping
from contextlib import suppress

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT, Vocabulary, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.language.kinds import kind_of

_SURE_SIGN = re.compile(
    r"""\b(?:input|state|nodes|context)\.|\w\(|@"|(?:^|[ (])\?[ .<>=!),]|\bnull$|^[\[{]|" """
)
_ARITHMETIC = re.compile(r"[*/+] ?[0-9]|[0-9] ?[*/+]| \* |(?: - [0-9.]+$)|^[0-9.]+ - ")
_COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")


def formula_in(text: str, columns: Mapping[str, str], *, is_test: bool) -> str | None:
    """Words such as `24/7` can be read as a formula too, so it takes a sign that one is meant.

    `columns` has the formula of each input column, which a cell may use by its name.
    """
    compares = is_test and text.startswith(("<", ">", "!="))
    is_sure = _SURE_SIGN.search(text)
    if not is_sure and not ((compares or _ARITHMETIC.search(text)) and any(name in text for name in columns)):
        return None
    try:
        parsed = (parse_tests if is_test else parse_formula)(text, Vocabulary(names=tuple(columns)))
    except FormulaError:
        return None
    parts = list(t.parts_in(parsed.tree))
    used = set(parsed.names) - {SUBJECT}
    if not used <= columns.keys() or any(isinstance(part, t.Mistake) for part in parts):
        return None
    places = {(part.at, part.name) for part in parts if isinstance(part, t.Name) and part.name in used}
    for at, name in sorted(places, reverse=True):
        if not text.startswith(name, at):
            return None
        formula = columns[name] if re.fullmatch(r"[\w.]+", columns[name]) else f"({columns[name]})"
        text = text[:at] + formula + text[at + len(name) :]
    return text


def kinds_tested(source: str) -> set[str]:
    """Of the constants that a cell compares its column's value with."""
    kinds = set()
    with suppress(FormulaError):
        for part in t.parts_in(parse_tests(source).tree):
            match part:
                case t.Apply(sign, (t.Name("?") | t.First((t.Name("?"), _)), t.Literal(value))):
                    kinds |= {kind_of(value)} if sign in _COMPARISONS else set()
                case t.Apply(_, (t.Name("?"), t.Apply("date" | "time" | "date and time" as kind))):
                    kinds.add(kind)
    return kinds
