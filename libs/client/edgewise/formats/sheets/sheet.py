"""A sheet's cells, whichever kind of file they came from."""

import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from edgewise.refusals import Invalid
from edgewise_core.language.tables.grid import MOST_CELLS, MOST_COLUMNS, MOST_RULES

# A table's limits, with room for titles, ids and notes.
_MOST_ROWS = MOST_RULES + 100
_WIDEST = MOST_COLUMNS + 2
MOST_FILLED = MOST_CELLS + 2 * _MOST_ROWS
_LETTERS = 26


def column_letters(column: int) -> str:
    """Columns and rows count from 1."""
    before, last = divmod(column - 1, _LETTERS)
    return f"{column_letters(before) if before else ''}{chr(ord('A') + last)}"


def tidy(text: str) -> str:
    """Without the differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def folded(name: str) -> str:
    """For comparing names that people type."""
    return tidy(name.replace("_", " ")).casefold()


class Cell(NamedTuple):
    """One that is not empty. All places of a merged range hold the same one."""

    row: int
    column: int
    text: str
    number: Decimal | None = None
    """If the workbook says that it is one, so that there is no notation to doubt."""
    fault: str = ""
    """Why it cannot be part of a table."""

    @property
    def name(self) -> str:
        return f"{column_letters(self.column)}{self.row}"

    def refusal(self, why: str, code: str = "invalid_cell") -> Invalid:
        shown = f" ({self.text[:60]!r})" if self.text else ""
        return Invalid(code, f"Cell {self.name}{shown} {why}", cell=self.name)

    def doubt(self, why: str) -> Invalid:
        return self.refusal(why, "ambiguous_cell")


class Unreadable(Exception):
    """Says what is wrong with a part of a cell, to one who knows which cell it is."""


class Ambiguous(Unreadable):
    pass


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[int, Cell]
    fields: int = 0
    """In a CSV file: how many it has, empty ones included."""

    @property
    def own(self) -> list[Cell]:
        """From left to right, and a merged one once."""
        return list(dict.fromkeys(cell for _, cell in sorted(self.cells.items())))


@dataclass(slots=True)
class Sheet:
    name: str = ""
    separator: str = ""
    """That of a CSV file."""
    ends_mid_line: bool = False
    """A CSV file has no line break at its end."""
    rows: dict[int, Row] = field(default_factory=dict)
    """By number, those that are not empty."""
    _filled: int = 0

    def put(self, row: int, column: int, cell: Cell) -> None:
        if row not in self.rows:
            self.rows[row] = Row(row, {})
        cells = self.rows[row].cells
        cells[column] = cell
        self._filled += 1
        if len(self.rows) > _MOST_ROWS or len(cells) > _WIDEST or self._filled > MOST_FILLED:
            raise too_large()


def too_large() -> Invalid:
    most = f"{MOST_RULES:,} rules, {MOST_COLUMNS} columns and {MOST_CELLS:,} cells"
    return Invalid("table_too_large", f"A table may have {most}. Split this sheet.")
