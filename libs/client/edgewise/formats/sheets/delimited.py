"""CSV, with commas, semicolons, tabs or bars between its fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from edgewise.formats.saved_text import text_of
from edgewise.formats.sheets.sheet import Cell, Sheet, too_large
from edgewise.refusals import Invalid

SEPARATORS = "\t;,|"
"""The earlier are less likely to stand inside a cell."""
_SAMPLE = 60
MOST_LINES = 1_048_576
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_DECLARED = re.compile(r'"?sep=(.)"?[ \t]*(?:\r\n?|\n)')
_AS_IN_YAML = re.compile(r"\s\s|\t?- [\w{]|#|---|[\w\"'.-]+:(?:$| +[^ ])")
_AS_IN_JSON_OR_XML = re.compile(r"\{|\[(?![A-Za-z][\w ]*])|<[?!A-Za-z]")
_THE_END = "\uffff"
# Where another separator is expected, a program starts a cell after a semicolon, a tab or a line break.
_STARTS_A_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ '"]*+[=+\-@])""")
_DEFUSED = re.compile(r"""(^|[;\t\r\n])'(?=[ '"]*+[=+\-@])""")
_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


def read_csv(content: bytes) -> Sheet | None:
    """None if the file is not rows of fields."""
    try:
        if (text := text_of(content)) is None:
            return None
    except Invalid:
        if separator_of(content.decode(errors="ignore")):
            raise
        return None  # so that damaged YAML is not told to be saved as CSV
    text, separator = without_declaration(text)
    if not (separator := separator or separator_of(text)):
        return None
    sheet = Sheet(separator=separator, ends_mid_line=not text.rstrip(" ").endswith(("\n", "\r")))
    for number, fields in numbered_rows(text, separator):
        if number > MOST_LINES:
            raise too_large()
        for cell in cells_in(number, fields):
            sheet.put(number, cell.column, cell)
        if number in sheet.rows:
            sheet.rows[number].fields = len(fields)
    return sheet


def without_declaration(text: str) -> tuple[str, str | None]:
    """And the separator, if a first line such as `sep=;` names it."""
    if not (declared := _DECLARED.match(text)):
        return text, None
    return text[declared.end() :], declared[1] if declared[1] in SEPARATORS else None


def lines_in(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def numbered_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        # Only an open quotation mark swallows the added last line. `strict` would refuse stray spaces too.
        for number, fields in enumerate(_rows(chain(lines_in(text), [_THE_END]), separator), 1):
            if fields == [_THE_END]:
                continue
            if fields and fields[-1].endswith(_THE_END):
                raise Invalid("broken_file", f"Row {number} has a quotation mark that is never closed.")
            yield number, fields
    except csv.Error:
        detail = f"Row {number + 1} has a very long cell, or a quotation mark that is never closed."
        raise Invalid("broken_file", detail) from None


def cells_in(number: int, fields: list[str]) -> Iterator[Cell]:
    for column, field in enumerate(fields, 1):
        if text := field.strip():
            fault = (
                "has a damaged letter. Correct it, and save the file as UTF-8." if "\ufffd" in text else ""
            )
            yield Cell(number, column, _DEFUSED.sub(r"\1", text) if "'" in text else text, None, fault)


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def separator_of(text: str) -> str | None:
    start = text.lstrip()[: csv.field_size_limit() - 1]
    lines = list(islice(filter(str.strip, start.splitlines()), _SAMPLE))
    if _AS_IN_JSON_OR_XML.match(start) or not lines:
        return None

    def agreeing(separator: str) -> int:
        """How many rows have the usual number of fields."""
        rows = islice((row for row in _rows(lines_in(start), separator) if "".join(row).strip()), _SAMPLE)
        return max(chain([0], Counter(len(row) for row in rows if row[1:]).values()))

    best = max(SEPARATORS, key=agreeing)
    is_yaml = sum(bool(_AS_IN_YAML.match(line)) for line in lines) > len(lines) * 0.8
    has_rows = sum(best in line for line in lines) > 1 or (agreeing(best) and not lines[0].endswith("."))
    return best if has_rows and not is_yaml else None


def write_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    return csv_lines(rows).encode("utf-8-sig")


def csv_lines(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_defused, row) for row in rows)
    return text.getvalue()


def _defused(text: str) -> str:
    return text if _NEGATIVE.fullmatch(text) else _STARTS_A_FORMULA.sub(r"\1'", text)
