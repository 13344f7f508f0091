"""XLSX: each sheet that is shown, as a table under its name."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from openpyxl.worksheet.cell_range import CellRange

from edgewise.formats.sheets.workbook import Book
from edgewise.refusals import Invalid
from edgewise_platform.extraction.documents import Extracted, ExtractionError, too_long
from edgewise_platform.extraction.scripts import struck
from edgewise_platform.extraction.tables import titled_table

_MOST_UNPACKED_BYTES = 200_000_000
_DURATION = re.compile(r'^@"(-?)PT([0-9]{1,20})S"$')  # as a rule would have it


def read_xlsx(content: bytes, max_characters: int, _encoding: str | None) -> Extracted:
    sections, left = [], max_characters
    try:
        book = Book(content, _MOST_UNPACKED_BYTES)
        for name in book.shown:
            if table := titled_table(_rows(book, name, max_characters), max_characters):
                sections.append(f"## {name}\n\n{table}")
            if (left := left - len(table)) < 0:
                raise too_long(max_characters)
    except Invalid as error:
        code = "document_too_large" if error.code == "table_too_large" else "broken_document"
        raise ExtractionError(code, error.detail) from None
    return Extracted("\n\n".join(sections), "xlsx")


def _rows(book: Book, name: str, max_characters: int) -> Iterator[list[str]]:
    merged: list[CellRange] = []
    texts: dict[tuple[int, int], str] = {}
    for cell in (cell for row in book.rows(name, merged) for cell in row):
        if not cell.text:
            raise ExtractionError("broken_document", f"Cell {cell.name} of {name!r} {cell.fault}")
        shown = _DURATION.sub(_as_on_a_clock, cell.text)
        texts[cell.row, cell.column] = struck(shown) if cell.fault else shown
        if len(texts) > max_characters // 4:
            raise too_long(max_characters)
    rows, columns = (sorted({place[axis] for place in texts}) for axis in (0, 1))
    if len(rows) * len(columns) > max_characters:
        raise too_long(max_characters)
    for each in merged:
        if text := texts.get((each.min_row, each.min_col)):
            across = _between(columns, each.min_col, each.max_col)
            texts |= {(row, at): text for row in _between(rows, each.min_row, each.max_row) for at in across}
    return ([texts.get((row, column), "") for column in columns] for row in rows)


def _as_on_a_clock(duration: re.Match[str]) -> str:
    minutes, seconds = divmod(int(duration[2]), 60)
    return f"{duration[1]}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _between(numbers: list[int], first: int, last: int) -> list[int]:
    return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]
