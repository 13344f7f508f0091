"""A table that has one input down its side, another along its top, and a result where they cross."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise, takewhile

from edgewise.formats.sheets.headings import Heading
from edgewise.formats.sheets.layout import AS_A_MATRIX, CORNER, Layout
from edgewise.formats.sheets.notation import TRUTHS, rough_value
from edgewise.formats.sheets.sheet import Cell, Row, folded
from edgewise.models.workflows import Loss

_RULE = re.compile(r"(?:rule|r) ?[0-9]+")
_A_TEST = re.compile(r"[<>≤≥]|\.\.|, |[0-9]\+$|^not\b")
_ALIKE = 4
"""Neighbours in a row of a matrix are taken to differ by less than this factor."""


def as_rules(layout: Layout, output: str) -> Layout:
    """With a row for each result, if it is a matrix."""
    corner = next((cell for cell in layout.header.values() if CORNER.fullmatch(cell.text)), None)
    if corner is None or corner.column == max(layout.header):
        return layout
    if layout.properties:
        raise corner.refusal(f"makes this a matrix, which can have no row ({min(layout.properties)}).")
    at, (down, along) = corner.column, map(str.strip, corner.text.split("\\"))
    header = {column: cell for column, cell in layout.header.items() if column < at}
    header |= {at + step: corner._replace(text=name) for step, name in enumerate((down, along, output))}
    rules = [
        Row(row.number, {c: cell for c, cell in row.cells.items() if c <= at} | {at + 1: top, at + 2: result})
        for row in layout.rules
        for column, top in layout.header.items()
        if column > at and (result := row.cells.get(column))
    ]
    return replace(layout, header=header, rules=rules, first_output=None)


def refuse_other_shapes(inputs: Sequence[Heading], output: Heading, rows: Sequence[Row]) -> None:
    """For when nothing says that the last column is the only output."""
    if inputs[1:] and all(_RULE.fullmatch(folded(each.name)) for each in (*inputs[1:], output)):
        raise output.cell.doubt("names a rule. Transpose the sheet, so that each rule is a row.")
    neighbours = pairwise((output, *reversed(inputs[1:])))
    alike = [left for _, left in takewhile(lambda pair: _are_alike(*pair, rows), neighbours)]
    if not alike:
        return
    keys = {tuple(_text(row, each) for each in inputs[: -len(alike)]) for row in rows}
    has_fractions = any(
        (size := _size(row.cells.get(alike[0].column))) and size != size.to_integral_value() for row in rows
    )
    share_a_word = set(folded(alike[0].name).split()) & set(folded(output.name).split())
    are_numbers = any(_size(row.cells.get(output.column)) for row in rows)
    # The columns before them already tell the rules apart, so these would test nothing.
    if len(keys) == len(rows) and (alike[1:] or has_fractions or (share_a_word and are_numbers)):
        raise alike[-1].cell.doubt(
            f"heads what look like results, as {output.cell.name} does. Name the outputs. {AS_A_MATRIX}"
        )


def may_be_a_matrix(inputs: Sequence[Heading], output: Heading, rows: Sequence[Row]) -> Loss | None:
    """Two columns of results with plain names cannot be told from an input and an output."""
    if not inputs[1:] or len({tuple(_text(row, each) for each in inputs[:-1]) for row in rows}) < len(rows):
        return None
    left, right = ([row.cells.get(each.column) for row in rows] for each in (inputs[-1], output))
    if not (_kinds(left) == _kinds(right) and _kinds(left) in ({"number"}, {"word"})):
        return None
    message = (
        f"{inputs[-1].name} was read as an input, though the columns before it already tell the rules apart. "
        f"If it holds results, name the outputs. {AS_A_MATRIX}"
    )
    return Loss(code="may_be_a_matrix", message=message)


def _kinds(cells: Sequence[Cell | None]) -> set[str]:
    """Of those that hold something. A test, such as `< 5` or a list, is no result."""
    return {
        "test" if _A_TEST.search(cell.text) else "word" if _size(cell) is None else "number"
        for cell in cells
        if cell and cell.text != "-"
    }


def _text(row: Row, heading: Heading) -> str:
    return folded(cell.text) if (cell := row.cells.get(heading.column)) else ""


def _size(cell: Cell | None) -> Decimal | None:
    value = cell and rough_value(cell)
    return abs(value.size) if value and isinstance(value.size, Decimal) else None


def _are_alike(right: Heading, left: Heading, rows: Sequence[Row]) -> bool:
    sizes = [(_size(row.cells.get(left.column)), _size(row.cells.get(right.column))) for row in rows]
    if any(other is not None for _, other in sizes):
        close = sum(
            one is not None and other is not None and max(one, other) <= _ALIKE * min(one, other)
            for one, other in sizes
        )
        return close > 1 and 2 * close >= len(rows)
    ones, others = ({_text(row, each) for row in rows} - {"", "-"} for each in (left, right))
    return bool(ones & others - TRUTHS.keys() - {"y", "n"})
