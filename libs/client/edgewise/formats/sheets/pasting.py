"""Cells that come without their sheet, as from the clipboard."""

from edgewise.formats.sheets.columns import ColumnReader
from edgewise.formats.sheets.notation import marks_in
from edgewise.formats.sheets.phrases import may_be_a_list
from edgewise.formats.sheets.reading import OTHERWISE, notation_of
from edgewise.formats.sheets.sheet import Cell, too_large
from edgewise.models.tables import SheetCells, TableCells
from edgewise_core.language.tables.grid import MOST_CELLS


def read_cells(given: SheetCells) -> TableCells:
    if sum(len(column.cells) for column in given.columns) > MOST_CELLS:
        raise too_large()
    numbers = {
        text
        for column in given.columns
        for text in column.cells
        if column.side == "outputs" or not may_be_a_list(text)
    }
    notation = notation_of(marks_in(numbers), "\t", given.decimal_mark, is_day_first=None)
    read = []
    for at, column in enumerate(given.columns, 1):
        is_test = column.side == "inputs"
        reader = ColumnReader(column.name, is_test, notation, given.formulas, held_text=column.holds_text)
        texts = enumerate(map(str.strip, column.cells), 1)
        cells = [Cell(row, at, text) if text else None for row, text in texts]
        for cell in filter(None, cells if is_test else ()):
            if cell.text.lower() in OTHERWISE:
                raise cell.doubt(
                    "is no test. Give the outputs a default, or put the word in quotation marks."
                )
        read.append(reader.read(cells).formulas)
    return TableCells(columns=read)
