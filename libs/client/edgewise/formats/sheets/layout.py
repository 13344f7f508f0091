"""Finds the table in a sheet: what stands above it, its header, and its rows."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from edgewise.formats.sheets.sheet import Cell, Row, Sheet, column_letters, folded
from edgewise.refusals import Invalid

PROPERTIES = ("role", "formula", "allowed", "default", "note")
"""A row that starts with one of these in brackets says something of each column, and is no rule."""
_SETTING = re.compile(r"(name|hit[ _]policy|outputs|decimal mark|dates) ?: *(.+)", re.IGNORECASE | re.DOTALL)
_LIKE_A_VALUE = re.compile(r"[<>≥≤].*|[^\w]*+(?:[0-9][^A-Za-z]*+)?", re.DOTALL)
_GROUP = re.compile(r"(inputs?|conditions?|if|when)|(outputs?|results?|actions?|then)", re.IGNORECASE)
_DASHES = re.compile(r"[-:\u2013\u2014]+")
_MOST_ROWS_ABOVE = 30
CORNER = re.compile(r'[^\\"]*[^\\"\s]\s*\\\s*[^\\"\s][^\\"]*')
AS_A_MATRIX = "If this is a matrix, name its side and its top in the corner, as in Score \\ Term."


class NoTable(Invalid):
    def __init__(self, why: str) -> None:
        super().__init__("no_table", why)


def is_like_a_name(text: str) -> bool:
    return (
        text == "#"
        or not _LIKE_A_VALUE.fullmatch(text)
        or (not text.isascii() and text[0] not in "<>≥≤" and any(map(str.isalpha, text)))
    )


@dataclass(slots=True)
class Layout:
    sheet: Sheet
    header: dict[int, Cell]
    """By column."""
    rules: list[Row] = field(default_factory=list)
    properties: dict[str, Row] = field(default_factory=dict)
    settings: dict[str, Cell] = field(default_factory=dict)
    """Each cell has the setting's value alone."""
    titles: list[str] = field(default_factory=list)
    passed_over: list[int] = field(default_factory=list)
    """Rows above the header that have several cells."""
    first_output: int | None = None
    """The column at which a row above the header says that the outputs start."""

    def refuse_faults(self) -> None:
        header = self.sheet.rows[max(cell.row for cell in self.header.values())]
        hint = " A cell with the separator in it needs quotation marks." * bool(self.sheet.separator)
        corner = min(self.header) - 1
        for row in (header, *self.properties.values(), *self.rules):
            for column, cell in row.cells.items():
                if cell.fault:
                    raise cell.refusal(cell.fault)
                if column not in self.header and cell.column == column:
                    place = f"{column_letters(column)}{header.number}"
                    remedy = f" {AS_A_MATRIX}" if column == corner else hint
                    raise cell.refusal(f"is in a column that has no name in {place}.{remedy}")
        if self.sheet.ends_mid_line and self.rules:
            *whole, final = self.rules
            if final.fields < min(row.fields for row in (header, *whole)):
                why = f"Row {final.number} has fewer cells than the others, so the file seems to be cut off."
                raise Invalid("broken_file", f"{why} If it is whole, end it with a line break.")
        # A separator inside a cell shifts the others, which only the count shows if the last was empty.
        last = max(self.header)
        if any(row.fields == header.fields and last not in row.cells for row in self.rules):
            for row in self.rules:
                if row.fields > header.fields and last in row.cells:
                    raise Invalid("broken_file", f"Row {row.number} has more cells than the header.{hint}")


def find_table(sheet: Sheet) -> Layout:
    # A row that only continues the merged cells above it adds nothing.
    rows = [
        row
        for number, row in sorted(sheet.rows.items())
        if any(cell.row == number for cell in row.cells.values())
    ]
    at = _header_index(rows)
    header = {column: cell for column, cell in sorted(rows[at].cells.items()) if cell.column == column}
    layout, names = Layout(sheet, header), [cell.text for cell in header.values()]
    for row in rows[:at]:
        _note_above(layout, row)
    for row in rows[at + 1 :]:
        label = row.cells.get(min(header))
        name = folded(label.text)[1:-1] if label and label.text[:1] + label.text[-1:] == "()" else ""
        if label and name in layout.properties:
            raise label.refusal("is the second row of its kind. Keep one.")
        if name in PROPERTIES:
            layout.properties[name] = Row(
                row.number, {at: cell for at, cell in row.cells.items() if cell != label}
            )
        elif [cell.text for cell in row.own] != names:  # a long sheet repeats its header
            layout.rules.append(row)
    if layout.rules[1:] and all(_DASHES.fullmatch(cell.text) for cell in layout.rules[0].own):
        del layout.rules[0]  # it underlines the header, or says that there are no units
    if not layout.rules and not layout.properties:
        raise NoTable(f"Row {rows[at].number} names the columns, and no rule follows it.")
    return layout


def _setting_in(row: Row) -> tuple[str, Cell] | None:
    first, *others = row.own
    if len(others) > 1 or (others and not first.text.endswith(":") and folded(first.text) != "hit policy"):
        return None
    found = _SETTING.fullmatch(f"{first.text.rstrip(':')}: {others[0].text}" if others else first.text)
    return found and (folded(found[1]), row.own[-1]._replace(text=found[2]))


def _note_above(layout: Layout, row: Row) -> None:
    if setting := _setting_in(row):
        layout.settings[setting[0]] = setting[1]
    elif all(groups := [_GROUP.fullmatch(cell.text) for cell in row.own]):
        outputs = (cell.column for cell, found in zip(row.own, groups, strict=True) if found and found[2])
        layout.first_output = next(outputs, None) if groups[1:] else None
    elif row.own[1:]:
        layout.passed_over.append(row.number)
    else:
        layout.titles.append(row.own[0].text)


def _header_index(rows: list[Row]) -> int:
    wide = [
        at
        for at, row in enumerate(rows[:_MOST_ROWS_ABOVE])
        if row.own[1:] and not _setting_in(row) and not (row.own[0].text.endswith(":") and not row.own[2:])
    ]
    if not wide:
        raise NoTable("No row names two or more columns. A table has a header, and then a row for each rule.")
    for at in wide[:2]:
        if any(CORNER.fullmatch(cell.text) for cell in rows[at].own[:-1]) and (
            at == wide[0] or len(rows[at].own) > len(rows[wide[0]].own)
        ):
            return at
    chosen = wide[0]
    for before, at in pairwise(wide):
        if _is_header_after(
            rows, before, at, widest_above=max(len(rows[each].own) for each in wide if each < at)
        ):
            chosen = at
            break
    for cell in rows[chosen].own:
        if not is_like_a_name(cell.text) and not cell.fault:
            remedy = f"A table has a header, and then a row for each rule. {AS_A_MATRIX}"
            raise NoTable(f"Cell {cell.name} ({cell.text[:60]!r}) should name a column. {remedy}")
    return chosen


def _is_header_after(rows: list[Row], before: int, at: int, widest_above: int) -> bool:
    """Whether the wider rows above this one are details or the names of groups, and not the table's start."""
    row, above = rows[at], rows[before]
    if not all(is_like_a_name(cell.text) for cell in row.own) or not rows[at + 1 :]:
        return False
    if all(_GROUP.fullmatch(cell.text) for cell in above.own) and row.number == above.number + 1:
        is_header_itself = len(above.own) == len(row.own) == len({folded(cell.text) for cell in above.own})
        return not is_header_itself
    if len(row.own) <= widest_above:
        return False
    below = rows[at + 1].cells
    heads_values = any(
        column in below and re.search("[0-9]", below[column].text) and not re.search("[0-9]", cell.text)
        for column, cell in row.cells.items()
    )
    return heads_values or len(above.own) < len(above.cells) or row.number > above.number + 1
