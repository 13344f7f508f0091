"""XLSX workbooks."""

import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles import Font
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange

from edgewise.formats.sheets.sheet import Cell, Sheet, column_letters, too_large
from edgewise.refusals import Invalid

_WORKBOOK = "xl/workbook.xml"
_MOST_PARTS = 1000
_MOST_UNPACKED_BYTES = 30_000_000
_MOST_BYTES_BESIDE_CELLS = 3_000_000
_MOST_SHEETS = 50
_MOST_STORED_CELLS = 1_000_000
"""In all sheets that are read, with the empty ones that have only a style."""
_NEEDED = re.compile(
    r"\[Content_Types]\.xml|xl/(?!drawings|charts/|media|pivot|external|calcChain).*\.(xml|rels)"
)
_HOLDS_CELLS = re.compile(r"xl/(?:worksheets/[^/]*|sharedStrings)\.xml")
_UNCALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_PADDED = re.compile(r"00+(?:[- ]0+)*")
_LAST_COLUMN = 16_384
_DIGITS = 15
"""As many as a spreadsheet shows. Those after them are the noise of binary fractions."""
_NO_VALUE = "is a formula whose value was not saved. Open the file in a spreadsheet program, and save it."


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Invalid:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl raises whatever its bad input leads to
        cause = str(error.__cause__ or error)[:200] or type(error).__name__
        raise Invalid("broken_file", f"The workbook cannot be read: {cause}.") from None


class Book:
    """Reads with openpyxl's streaming parser.

    Its usual reader makes an object for each place in a merged range, which may have billions, and its
    read-only sheets say nothing of merged or hidden cells.
    """

    def __init__(self, content: bytes, most_bytes: int = _MOST_UNPACKED_BYTES) -> None:
        with _reading():
            unpacked = _unpacked(content, most_bytes)
            with ZipFile(unpacked) as archive:  # openpyxl takes this setting as true where it is absent
                self._is_uncalculated = _UNCALCULATED.search(archive.read(_WORKBOOK)) is not None
            self._book: Any = load_workbook(unpacked, read_only=True, keep_links=False)
        if len(self._book.worksheets) > _MOST_SHEETS:
            raise Invalid("table_too_large", f"A workbook may have {_MOST_SHEETS} sheets.")
        self.names: list[str] = [each.title for each in self._book.worksheets]
        self.shown: list[str] = [
            each.title for each in self._book.worksheets if each.sheet_state == "visible"
        ]
        self._cells_left = _MOST_STORED_CELLS

    def sheet(self, name: str) -> Sheet:
        sheet = Sheet(name)
        with self._parsing(name) as (source, parser):
            for _, stored in parser.parse():
                self._spend(len(stored) + 1)
                for cell in _cells(source, stored):
                    sheet.put(cell.row, cell.column, cell)
            for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
                self._spread(sheet, merged)
            _mark_hidden(sheet, parser)
        return sheet

    def rows(self, name: str, merged: list[CellRange]) -> Iterator[list[Cell]]:
        """One at a time, hidden ones too. The merged ranges are stored last, so `merged` is filled last."""
        with self._parsing(name) as (source, parser):
            for _, stored in parser.parse():
                parser.row_dimensions.clear()
                yield list(_cells(source, stored))
            merged[:] = parser.merged_cells.mergeCell if parser.merged_cells else ()

    @contextmanager
    def _parsing(self, name: str) -> Iterator[tuple[Any, "_Parser"]]:
        book = self._book
        with _reading(), (source := book[name])._get_source() as stream:  # noqa: SLF001
            parser = _Parser(
                stream,
                source._shared_strings,  # noqa: SLF001
                data_only=True,
                epoch=book.epoch,
                date_formats=book._date_formats,  # noqa: SLF001
                timedelta_formats=book._timedelta_formats,  # noqa: SLF001
            )
            parser.is_uncalculated = self._is_uncalculated
            yield source, parser

    def _spend(self, cells: int) -> None:
        self._cells_left -= cells
        if self._cells_left < 0:
            raise too_large()

    def _spread(self, sheet: Sheet, merged: CellRange) -> None:
        first = sheet.rows.get(merged.min_row)
        if first and (cell := first.cells.get(merged.min_col)):
            # A title may be merged across the whole sheet.
            columns = range(merged.min_col, min(merged.max_col, merged.min_col + 99) + 1)
            self._spend(len(columns) * (merged.max_row - merged.min_row + 1))
            for row in range(merged.min_row, merged.max_row + 1):
                for column in columns:
                    sheet.put(row, column, cell)


class _Parser(WorkSheetParser):  # type: ignore[misc]
    is_uncalculated = False
    """The workbook is from a program that calculates nothing, and saves 0 as each formula's value."""

    def parse_cell(self, element: Any) -> Any:
        fields = super().parse_cell(element)
        is_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
        is_unknown = fields["value"] is None or (self.is_uncalculated and element.findtext(VALUE_TAG) == "0")
        if is_unknown and element.find(FORMULA_TAG) is not None and not is_empty_text:
            return fields | {"value": "", "data_type": "f"}
        return fields

    def parse_extensions(self, element: Any) -> None:
        """They hold no cells, and openpyxl would warn of each."""

    def parse_formatting(self, element: Any) -> None:
        """As for extensions."""


def _unpacked(content: bytes, most_bytes: int) -> io.BytesIO:
    """The parts that hold cells, packed afresh. openpyxl would inflate a part past its declared size."""
    packed = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as archive, ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        parts = {each.filename: each for each in archive.infolist() if _NEEDED.fullmatch(each.filename)}
        sizes = [(part.file_size, _HOLDS_CELLS.fullmatch(name)) for name, part in parts.items()]
        if (
            len(parts) > _MOST_PARTS
            or sum(size for size, _ in sizes) > most_bytes
            or sum(size for size, holds_cells in sizes if not holds_cells) > _MOST_BYTES_BESIDE_CELLS
        ):
            most = f"{most_bytes:,} bytes, with {_MOST_BYTES_BESIDE_CELLS:,} for styles and the like"
            detail = f"A workbook may unpack to {most}. Copy the table to a new one."
            raise Invalid("table_too_large", detail)
        for name, part in parts.items():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise ValueError("it is compressed in an unusual way")
            with archive.open(part) as stream, copy.open(name, "w") as written:
                shutil.copyfileobj(stream, written)
    return packed


def _cells(source: Any, stored: Iterable[dict[str, Any]]) -> Iterator[Cell]:
    filled = (ReadOnlyCell(source, **fields) for fields in stored if fields["value"] is not None)
    return filter(None, map(_cell, filled))


def _cell(stored: Any) -> Cell | None:
    row, column, value = stored.row, stored.column, stored.value
    if stored.data_type == "f":
        return Cell(row, column, "", fault=_NO_VALUE)
    number = None
    if type(value) not in (int, float):
        text = _as_text(value)
    elif type(value) is int and _PADDED.fullmatch(pattern := stored.number_format.replace("\\", "")):
        digits = iter(str(value).zfill(pattern.count("0")))  # a code, shown with its leading zeros
        text = "".join(next(digits) if mark == "0" else mark for mark in pattern) + "".join(digits)
    else:
        number = Decimal(value if type(value) is int else f"{value:.{_DIGITS}g}")
        text = f"{number:f}"
    fault = "is struck through. Delete it, or remove the line." if stored.font.strike else ""
    return Cell(row, column, text, number, fault) if text else None


def _as_text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return f'@"{"-" * (value.days < 0)}PT{round(abs(value).total_seconds())}S"'
    return str(unescape(str(value))).strip()


def _mark_hidden(sheet: Sheet, parser: _Parser) -> None:
    """Nobody can tell whether a hidden rule is meant to count."""

    def is_hidden(attributes: dict[str, str]) -> bool:
        return attributes.get("hidden") in ("1", "true")

    marks = bytearray(_LAST_COLUMN + 1)
    for each in filter(is_hidden, parser.column_dimensions.values()):
        first, last = int(each["min"]), min(int(each.get("max", each["min"])), _LAST_COLUMN)
        marks[first : last + 1] = b"\1" * (last + 1 - first)
    columns = {column for column, mark in enumerate(marks) if mark}
    for row in sheet.rows.values():
        is_row_hidden = is_hidden(parser.row_dimensions.get(str(row.number), {}))
        for column in row.cells.keys() if is_row_hidden else filter(columns.__contains__, row.cells):
            what = f"row {row.number}" if is_row_hidden else f"column {column_letters(column)}"
            fault = f"is in {what}, which is hidden or filtered out. Show it, or delete it."
            row.cells[column] = row.cells[column]._replace(fault=fault)


def write_xlsx(rows: Sequence[Sequence[str]], header: int) -> bytes:
    """`header` is the index of the row that names the columns."""
    book = Workbook(write_only=True)
    sheet: Any = book.create_sheet("Rules")
    sheet.freeze_panes = f"A{header + 2}"
    for column, texts in enumerate(zip(*rows[header:], strict=True), 1):
        sheet.column_dimensions[column_letters(column)].width = min(max(map(len, texts)), 50) + 3
    for index, row in enumerate(rows):
        sheet.append(list(_written(sheet, row, is_bold=index == header)))
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _written(sheet: Any, row: Iterable[str], *, is_bold: bool) -> Iterator[object]:
    for text in row:
        if re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]+)?", text) and f"{float(text):.{_DIGITS}g}" == text != "-0":
            yield float(text) if "." in text else int(text)
        elif not is_bold and text[:1] not in tuple("=+-@#"):
            yield text or None
        else:
            cell = WriteOnlyCell(sheet, text or None)
            cell.data_type = "s"  # never a formula
            if is_bold:
                cell.font = Font(bold=True)
            else:
                cell.quotePrefix = True  # nor after it is edited
            yield cell
