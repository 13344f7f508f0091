"""Reads a column's cells together, since the others often settle what one of them means."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from edgewise.formats.sheets.formulas import formula_in, kinds_tested
from edgewise.formats.sheets.notation import TRUTHS, Notation, Value, is_measure, with_plain_signs
from edgewise.formats.sheets.phrases import Phrases, Test, may_be_a_list
from edgewise.formats.sheets.sheet import Ambiguous, Cell, Unreadable, tidy
from edgewise.formats.sheets.verbatim import verbatim_formula
from edgewise.formats.sheets.words import Spellings, Words, listed_texts, one_text, quote
from edgewise_core.language.feel.parser import LONGEST

ANY = "-"
_DASHES = frozenset("-\u2013\u2014\u2212")
_ANYTHING = frozenset({"*", "any", "all", "anything", "any value", "(any)", "don't care"})
_DITTO = frozenset({"ditto", "as above", "same as above", "\u3003", "''"})
_ERROR = re.compile(r"#(?:N/A|REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!)|#{3,}|\?+")
_CODES = re.compile(
    r"(?:[1-9][0-9]*+(?:, |[;|] ?| or ))*+0[0-9]++(?:(?:\.\.|-| to )[0-9]++|(?:(?:, |[;|] ?| or )[0-9]++)*+)"
)
_NEGATION = re.compile(r"not ?\((.+)\)|(?:not|except) (.+)", re.IGNORECASE)
_TOKEN = re.compile(r'@?"(?:[^"\\]|\\.)*+"|[<>!]=|[\w.-]+|  |\S')
_CODE_RANGE = re.compile(r"\[?([0-9]+) ?(\.\.|-| to ) ?([0-9]+)]?")
_WHOLE_NUMBERS = re.compile(r"[0-9]+(?:(?:, |[;|] ?| or )[0-9]+)*")
_LIKE_A_CODE = re.compile(r"[A-Z][A-Z0-9-]*[0-9][A-Z0-9 -]*|[0-9]+[A-Z]")
_NAMES = {"string": "text", "boolean": "yes or no"}

_Content: TypeAlias = str | list[Test] | Words
"""A formula, or what it is to be made from."""


class Read(NamedTuple):
    formulas: list[str]
    """For each cell."""
    kinds: set[str]
    """Of the values that the cells name."""
    respelt: list[tuple[Cell, str]]


@dataclass(frozen=True)
class ColumnReader:
    name: str
    is_test: bool
    notation: Notation
    columns: Mapping[str, str] = field(default_factory=dict)
    """The formula of each input column."""
    declared: str | None = None
    """The kind that the header names."""
    held_text: bool = False
    """In the version before."""

    def read(self, cells: Sequence[Cell | None]) -> Read:
        distinct: dict[tuple[str, bool], Cell] = {}
        for cell in filter(None, cells):
            distinct.setdefault(_key(cell), cell)
        contents = self._contents(list(distinct.values()))
        kinds = self._kinds(contents)
        found = (contents[distinct[_key(cell)]] for cell in filter(None, cells))
        spellings = Spellings(word for each in found if isinstance(each, Words) for word in each.items)
        formulas, respelt = {}, []
        for cell, content in contents.items():
            with _naming(cell):
                formula = self._formula(content, spellings)
                if isinstance(content, Words):
                    respelt += [
                        (cell, usual)
                        for each in content.items
                        if (usual := spellings.usual(each)) != each.text
                    ]
            # What is FEEL already keeps its spacing.
            is_feel = cell.text.isprintable() and _TOKEN.findall(cell.text) == _TOKEN.findall(formula)
            formulas[_key(cell)] = cell.text if is_feel else formula
        nothing = ANY if self.is_test else "null"
        return Read([formulas[_key(cell)] if cell else nothing for cell in cells], kinds, respelt)

    def _contents(self, cells: list[Cell]) -> dict[Cell, _Content]:
        contents: dict[Cell, _Content] = {}
        texts: dict[Cell, str] = {}
        for cell in cells:
            if (given := self._given(cell)) is None:
                texts[cell] = with_plain_signs(tidy(cell.text))
            else:
                contents[cell] = given
        has_codes = self.held_text or any(_CODES.fullmatch(self._affirmed(text)) for text in texts.values())
        typed = [text for cell, text in texts.items() if cell.number is None]
        notation = self.notation.settled_by(
            text for text in typed if not (self.is_test and may_be_a_list(text))
        )
        for cell, text in texts.items():
            with _naming(cell):
                contents[cell] = self._content(cell, text, notation, has_codes=has_codes)
        return self._harmonised({cell: contents[cell] for cell in cells})

    def _given(self, cell: Cell) -> str | None:
        """The formula of a cell that needs no reading."""
        if (formula := verbatim_formula(cell)) is not None:
            return formula
        if len(cell.text) > LONGEST:
            raise cell.refusal(f"has more than {LONGEST:,} characters.")
        if _ERROR.fullmatch(cell.text):
            raise cell.refusal(
                "has no value, but an error or a question. If it is text, put it in quotation marks."
            )
        if cell.text.lower() in _DITTO:
            raise cell.doubt("may stand for the cell above. Write the value, or put this in quotation marks.")
        if cell.text in _DASHES or (self.is_test and cell.text.lower() in _ANYTHING):
            return ANY if self.is_test else "null"
        return None

    def _affirmed(self, text: str) -> str:
        """Without the `not` before a test."""
        found = _NEGATION.fullmatch(text) if self.is_test else None
        return (found[1] or found[2]).strip() if found else text

    def _content(self, cell: Cell, text: str, notation: Notation, *, has_codes: bool) -> _Content:
        is_text = self.declared == "string"
        if self.is_test and (is_text or has_codes) and (codes := _code_range(text, is_text=is_text)):
            return codes
        affirmed = self._affirmed(text)
        are_digits = _WHOLE_NUMBERS.fullmatch(affirmed) is not None
        if has_codes and not self.declared:
            is_text = not self.is_test or are_digits
        if not is_text and (tests := self._tests(cell, affirmed, notation)):
            return tests if affirmed == text else f"not({', '.join(test.formula for test in tests)})"
        words = listed_texts(cell.text) if self.is_test else one_text(cell.text)
        if not (words.is_quoted or are_digits) and (
            formula := formula_in(cell.text, self.columns, is_test=self.is_test)
        ):
            return formula
        if self.is_test and not is_text and not words.is_negated and re.match(r"[<>]|[\[(\]].*\.\.", text):
            raise Unreadable(
                "is no comparison with a number or a date. If it is text, put it in quotation marks."
            )
        return words

    def _tests(self, cell: Cell, text: str, notation: Notation) -> list[Test] | None:
        if cell.number is not None:
            return [Test("", (Value("number", text, cell.number),))]
        if not self.is_test:
            value = notation.value(text)
            return [Test("", (value,))] if value and not is_measure(value.unit) else None
        if self.name.lower() in text.lower():  # as in `Score >= 700` and `600 <= Score < 700`
            own_name = rf"(?:^|(?<=[<=] )|(?<=[<=])){re.escape(self.name)}(?= ?[<>=!])"
            text = re.sub(
                own_name, lambda found: "?" * bool(found.start()), text, flags=re.IGNORECASE
            ).strip()
        tests = Phrases(notation.value).tests(text)
        if tests and not tests[1:] and may_be_a_list(text):
            is_fraction = notation.has_decimal_commas and not re.search(",[0-9]+,", text)
            if not is_fraction and not (notation.decimal_mark and re.fullmatch(r"\d+,\d{3}", text)):
                raise Ambiguous(
                    "may be a list or one number. Put a space after each comma, or write no comma."
                )
        return tests

    def _harmonised(self, contents: dict[Cell, _Content]) -> dict[Cell, _Content]:
        """Turns values into text, or words into truth values, where the column as a whole is that."""
        tests = {cell: each for cell, each in contents.items() if isinstance(each, list)}
        words = [word for each in contents.values() if isinstance(each, Words) for word in each.items]
        plain = [word.text for word in words if not word.is_quoted]
        if self.declared in (None, "boolean") and not self.held_text and len(plain) == len(words):
            truths = TRUTHS | (
                {"y": "true", "n": "false"} if {"y", "yes"} & {each.lower() for each in plain} else {}
            )
            if words and all(each.lower() in truths for each in plain):
                return {
                    cell: _as_truths(each, truths) if isinstance(each, Words) else each
                    for cell, each in contents.items()
                }
        if self.is_test and tests and not self.declared:
            singles = [test for each in tests.values() for test in each]
            are_labels = all(not test.sign and is_measure(test.values[0].unit) for test in singles)
            are_codes = (
                bool(words)
                and all(map(_LIKE_A_CODE.fullmatch, plain))
                and all(_WHOLE_NUMBERS.fullmatch(cell.text) for cell in tests)
            )
            if are_labels or are_codes:
                return contents | {cell: listed_texts(cell.text) for cell in tests}
        return contents

    def _kinds(self, contents: dict[Cell, _Content]) -> set[str]:
        """Refuses a cell that is unlike the others, since it is most likely mistyped."""
        kinds: list[tuple[Cell, str]] = []
        in_formulas: set[str] = set()
        for cell, content in contents.items():
            if isinstance(content, list):
                kinds += [(cell, test.values[0].kind) for test in content]
            elif isinstance(content, Words) and (self.is_test or not content.is_quoted):
                kinds.append((cell, "string"))
            elif isinstance(content, str) and self.is_test and content != ANY:
                in_formulas |= kinds_tested(content)
        counts = Counter(kind for _, kind in kinds)
        usual = self.declared or max(counts, key=lambda kind: (counts[kind], kind != "string"), default=None)
        for cell, kind in kinds:
            if kind != usual:
                remedy = "If the whole column is text, put (text) after its name."
                if not self.is_test and "string" in (kind, usual):
                    remedy = f"Put text among other results in quotation marks. {remedy}"
                raise cell.doubt(
                    f"reads as {_a(kind)}, where the column {self.name!r} has {_a(usual)}. {remedy}"
                )
        _refuse_mixed_units(contents)
        return set(counts) | in_formulas

    def _formula(self, content: _Content, spellings: Spellings) -> str:
        if isinstance(content, str):
            return content
        if isinstance(content, list):
            if content[1:] and any(test.sign == "!=" for test in content):
                raise Ambiguous("has 'not' in a list. To rule out several values, write not(1, 2).")
            return ", ".join(test.formula for test in content)
        for word in content.items if self.is_test else ():
            spellings.refuse_doubtful_test(word)
        listed = ", ".join(quote(spellings.usual(word)) for word in content.items)
        return f"not({listed})" if content.is_negated else listed


def _key(cell: Cell) -> tuple[str, bool]:
    return cell.text, cell.number is None


@contextmanager
def _naming(cell: Cell) -> Iterator[None]:
    try:
        yield
    except Unreadable as why:
        raise (cell.doubt if isinstance(why, Ambiguous) else cell.refusal)(str(why)) from None


def _a(kind: str | None) -> str:
    return _NAMES.get(str(kind), f"a {kind}")


def _code_range(text: str, *, is_text: bool) -> list[Test] | None:
    """Codes of one length are in the same order as text as they are as numbers."""
    found = _CODE_RANGE.fullmatch(text)
    if not found or (is_text and found[2] == "-"):
        return None
    if found[2] == "-" or len(found[1]) != len(found[3]) or found[1] > found[3]:
        raise Ambiguous(
            "may be one code or a range. Put a code in quotation marks, and write a range as 01000..01999."
        )
    return [Test("[]", tuple(Value("string", quote(found[end])) for end in (1, 3)))]


def _as_truths(words: Words, truths: dict[str, str]) -> list[Test]:
    sign = "!=" if words.is_negated else ""
    return [Test(sign, (Value("boolean", truths[each.text.lower()]),)) for each in words.items]


def _refuse_mixed_units(contents: dict[Cell, _Content]) -> None:
    values = [
        (cell, value)
        for cell, content in contents.items()
        if isinstance(content, list) and cell.number is None
        for test in content
        for value in test.values
    ]
    first, unit = next(((cell, value.unit) for cell, value in values if value.unit), (None, ""))
    for cell, value in values if first else ():
        if first and value.unit != unit and (value.unit or (unit == "%" and value.size)):
            raise cell.doubt(
                f"is not in the same unit as {first.name} ({first.text[:60]!r}). Write both alike."
            )
