"""The rows under the header of a CSV file or a workbook."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from edgewise.formats.rows.cells import CellReader
from edgewise.formats.rows.columns import Columns, listed
from edgewise.formats.sheets import delimited
from edgewise.formats.sheets.notation import Mark, Notation, marks_in
from edgewise.formats.sheets.sheet import Ambiguous, Cell, column_letters, folded, tidy
from edgewise.refusals import Invalid
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import MISSING

Records: TypeAlias = Iterator[tuple[int, JsonObject]]
"""The number of each row, and its cells by the names of their columns."""

_MOST_ROWS_ABOVE = 30
_MOST_UNPACKED_BYTES = 150_000_000
_SETTING = re.compile(r"(decimal mark|dates|time zone) ?: *(.+)", re.IGNORECASE)
_CHOICES: dict[str, dict[str, Json]] = {
    "decimal mark": {"point": ".", "comma": ","},
    "dates": {"day first": True, "month first": False},
}
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)


class _Source(NamedTuple):
    """One way to read the file: a separator, or a sheet."""

    name: str
    rows: Callable[[], Iterator[list[Cell]]]
    separator: str = ""


class _Start(NamedTuple):
    known: int
    """How many cells of the header name a field."""
    header: list[Cell]
    above: list[list[Cell]]


def _start_of(source: _Source, columns: Columns) -> _Start:
    first: list[list[Cell]] = []
    with suppress(Invalid):  # it comes again, if this is the way to read the file
        first.extend(islice(filter(None, source.rows()), _MOST_ROWS_ABOVE))
    known = [len({cell.text for cell in row if columns.knows(cell.text)}) for row in first]
    # Where no name is known, the header is the first row that is as wide as most.
    widths = [len(row) for row in first]
    usual = sorted(widths)[len(widths) // 2] if widths else 0
    at = max(range(len(first)), key=lambda at: (known[at], widths[at] >= usual, -at), default=None)
    return _Start(0, [], []) if at is None else _Start(known[at], first[at], first[:at])


def csv_records(text: str, columns: Columns) -> Records:
    text, declared = delimited.without_declaration(text)

    def rows(separator: str) -> Iterator[list[Cell]]:
        return (list(delimited.cells_in(*row)) for row in delimited.numbered_rows(text, separator))

    sources = [_Source("", partial(rows, each), each) for each in declared or delimited.SEPARATORS]
    starts = [_start_of(source, columns) for source in sources]
    likely = None if any(start.known for start in starts) else delimited.separator_of(text)
    source, start = max(
        zip(sources, starts, strict=True),
        key=lambda each: (each[1].known, each[0].separator == likely, len(each[1].header)),
    )
    return _Table(source, start, columns).records()


def workbook_records(content: bytes, columns: Columns, sheet: str | None) -> Records:
    from edgewise.formats.sheets.workbook import Book  # noqa: PLC0415 - openpyxl is slow to load

    book = Book(content, _MOST_UNPACKED_BYTES)
    names = [name for name in book.names if folded(name) == folded(sheet)] if sheet else book.shown
    if not names:
        raise Invalid("invalid_request", f"There is no such sheet. The sheets are: {listed(book.names)}.")
    merged: list[Any] = []
    sources = [_Source(name, partial(book.rows, name, merged)) for name in names]
    starts = [_start_of(source, columns) for source in sources]
    best = max((start.known, bool(start.header)) for start in starts)
    fitting = [at for at, start in enumerate(starts) if (start.known, bool(start.header)) == best]
    if fitting[1:] and best[1]:
        raise Invalid("invalid_request", f"Name the sheet to read: {listed(names[at] for at in fitting)}.")
    table = _Table(sources[fitting[0]], starts[fitting[0]], columns)
    yield from table.records()
    for each in merged:
        if each.max_row > max(each.min_row, table.header_row) and table.fills_a_field(each.min_col):
            raise Invalid("invalid_cell", f"The cells {each.coord} are merged. Give each row its own value.")


class _Table:
    def __init__(self, source: _Source, start: _Start, columns: Columns) -> None:
        if not start.header:
            next(filter(None, source.rows()), None)
            raise Invalid("no_rows", "The file is empty.")
        self._source, self._columns = source, columns
        self.header_row = start.header[0].row
        self._header = [cell.text for cell in start.header]
        self._is_settled = False
        settings = _settings(start.above)
        self._notation = Notation(settings.get("decimal mark"), settings.get("dates"))
        self._zone = settings.get("time zone")
        self._readers: dict[int, tuple[str, CellReader]] = {}
        for cell in start.header:
            name = tidy(cell.text)
            if name in columns.found and columns.found[name].path:
                raise cell.refusal("repeats the name of a column. Remove or rename one.", "invalid_column")
            column = columns.add(f"{name} ({cell.name})" if name in columns.found else name)
            self._readers[cell.column] = column.name, CellReader(column.schema, self._notation, self._zone)
        columns.refuse_if_incomplete()
        self._nulls = {name: None for name, reader in self._readers.values() if reader.may_be_null}

    def fills_a_field(self, column: int) -> bool:
        return column in self._readers and self._columns.found[self._readers[column][0]].path is not None

    def records(self) -> Records:
        last: list[Cell] = []
        for row in self._rows():
            if last and (cells := self._cells(last)):
                yield last[0].row, cells
            last = row
        if last and _TOTAL.fullmatch(last[0].text):
            raise last[0].doubt("may begin a row of totals. If so, delete the row. If not, move it up.")
        if last and (cells := self._cells(last)):
            yield last[0].row, cells

    def _rows(self) -> Iterator[list[Cell]]:
        for row in self._source.rows():
            if row and row[0].row > self.header_row:
                is_header_again = (
                    row[0].text == self._header[0] and [cell.text for cell in row] == self._header
                )
                if not is_header_again:
                    yield row

    def _cells(self, row: list[Cell]) -> JsonObject:
        if self._source.separator and row[-1].column > max(self._readers):
            raise row[-1].refusal(
                "lies past the last column. Put quotation marks around a cell with"
                f" {self._source.separator!r} in it, or give column {column_letters(row[-1].column)} a name."
            )
        cells = dict(self._nulls)
        for cell in row:
            if cell.fault and self.fills_a_field(cell.column):
                raise cell.refusal(cell.fault)
            if cell.text and (found := self._readers.get(cell.column)):
                value = self._value(cell, found[1])
                if value is not MISSING:
                    cells[found[0]] = value
        return cells

    def _value(self, cell: Cell, reader: CellReader) -> Json:
        try:
            return reader.value(cell)
        except Ambiguous as doubt:
            if self._is_settled:
                raise cell.doubt(str(doubt)) from None
        self._settle()
        return self._value(cell, reader)

    def _settle(self) -> None:
        """Reads the whole file once more, for what its other cells say of `1,250` or `01/02/2026`."""
        self._is_settled = True
        marks: dict[int, set[Mark]] = defaultdict(set)
        orders: dict[int, set[bool | None]] = defaultdict(set)
        typed = {column for column, (_, reader) in self._readers.items() if not reader.is_free_text}
        for cell in (cell for row in self._rows() for cell in row):
            if cell.column in typed and cell.number is None and not cell.text.isdigit():
                marks[cell.column] |= set() if cell.text[:1] in "[{" else marks_in([cell.text])
                if re.search(r"[0-9][-/.][0-9]+[-/.]", cell.text):
                    orders[cell.column].add(Notation().settled_by([cell.text]).is_day_first)
        all_marks, all_orders = set().union(*marks.values()), set().union(*orders.values()) - {None}
        for column, (_, reader) in self._readers.items():
            mark, order = marks[column] or all_marks, orders[column] - {None} or all_orders
            known = reader.notation
            reader.notation = replace(
                known,
                decimal_mark=known.decimal_mark or (min(mark) if len(mark) == 1 else None),
                is_day_first=next(iter(order))
                if known.is_day_first is None and len(order) == 1
                else known.is_day_first,
                trusts_points=self._source.separator == "," and "," not in all_marks,
                has_decimal_commas="," in all_marks,
            )


def _settings(above: list[list[Cell]]) -> JsonObject:
    settings: JsonObject = {}
    for row in above:
        if not (found := _SETTING.fullmatch(" ".join(cell.text for cell in row))):
            continue
        name = found[1].lower()
        try:
            settings[name] = _CHOICES[name][folded(found[2])] if name in _CHOICES else ZoneInfo(found[2])
        except (KeyError, ValueError, OSError):
            wanted = " or ".join(_CHOICES.get(name, ["UTC", "a zone such as Europe/Paris"]))
            raise row[0].refusal(f"should say {wanted}.") from None
    return settings
