"""XLSX: each sheet that is shown, as a table under its name."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from openpyxl.worksheet.cell_range import CellRange

from edgewise.formats.sheets.workbook import Book
from edgewise.refusals import Invalid
from edgewise_platform.extraction.documents import Extracted, ExtractionError, too_long
from edgewise_platform.extraction.tables import titled_table

_MOST_UNPACKED_BYTES = 200_000_000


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
        texts[cell.row, cell.column] = f"~~{cell.text}~~" if cell.fault else cell.text  # struck through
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


def _between(numbers: list[int], first: int, last: int) -> list[int]:
    return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]
