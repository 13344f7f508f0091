"""From a CSV or XLSX file to a workflow."""

import io
from contextlib import suppress
from dataclasses import dataclass
from zipfile import ZipFile

from edgewise.formats.format import Translation
from edgewise.formats.sheets.layout import Layout, NoTable, find_table
from edgewise.formats.sheets.matrix import as_rules
from edgewise.formats.sheets.placing import canvas_around, canvas_with, column_schemas, table_on
from edgewise.formats.sheets.reading import TableReader
from edgewise.formats.sheets.sheet import Sheet, folded
from edgewise.formats.sheets.verbatim import text_in
from edgewise.models.workflows import Loss
from edgewise.refusals import Invalid
from edgewise_core.canvas import Canvas
from edgewise_core.language.schema_types import type_from


@dataclass(frozen=True, slots=True)
class SheetFormat:
    name: str
    has_own_models = False


CSV, XLSX = SheetFormat("csv"), SheetFormat("xlsx")


@dataclass(frozen=True, slots=True)
class SheetOptions:
    outputs: str | None = None
    hit_policy: str | None = None
    sheet: str | None = None
    node_id: str | None = None
    earlier: Canvas | None = None
    """The latest version of the workflow that the sheet is imported into."""


def is_workbook(content: bytes) -> bool:
    if not content.startswith(b"PK\x03\x04"):
        return False
    with suppress(Exception), ZipFile(io.BytesIO(content)) as archive:  # a broken one is refused elsewhere
        return "xl/workbook.xml" in archive.namelist()
    return False


def translate_csv(sheet: Sheet, options: SheetOptions) -> Translation:
    return _translate(find_table(sheet), options, [])


def translate_xlsx(content: bytes, options: SheetOptions) -> Translation:
    from edgewise.formats.sheets.workbook import Book  # noqa: PLC0415 - slow to import

    book = Book(content)
    names = (
        [name for name in book.names if folded(name) == folded(options.sheet)]
        if options.sheet
        else book.shown
    )
    if not names:
        raise Invalid(
            "unknown_sheet",
            f"Name one of the workbook's sheets as sheet: {', '.join(book.names)}.",
            sheets=book.names,
        )
    layouts, reasons = [], []
    for name in names:
        try:
            layouts.append(find_table(book.sheet(name)))
        except NoTable as why:
            reasons.append(f"In the sheet {name!r}: {why.detail}")
        if layouts[1:]:
            detail = f"Several sheets hold a table. Name one as sheet: {', '.join(names)}."
            raise Invalid("unknown_sheet", detail, sheets=names)
    if not layouts:
        raise NoTable(" ".join(reasons[:3]))
    chosen = layouts[0].sheet.name
    others = [] if options.sheet else [name for name in book.names if name != chosen]
    message = f"The table is from the sheet {chosen!r}. These were not imported: {', '.join(others)}."
    return _translate(layouts[0], options, [Loss(code="sheet_ignored", message=message)] if others else [])


def _translate(layout: Layout, options: SheetOptions, losses: list[Loss]) -> Translation:
    canvas = options.earlier
    table = table_on(canvas, options.node_id) if canvas else None
    known = column_schemas(canvas, table[1]) if canvas and table else {}
    text_inputs = {formula for formula, schema in known.items() if type_from(schema).kinds == {"string"}}
    outputs = [options.outputs] if options.outputs else []
    layout.refuse_faults()
    named = options.outputs or text_in(layout.settings.get("outputs"))
    layout = as_rules(layout, named or (table[1].outputs[0].name if table else "Result"))
    reader = TableReader(layout, outputs, options.hit_policy, table[1] if table else None, text_inputs)
    grid = reader.read()
    if layout.passed_over:
        rows = ", ".join(map(str, layout.passed_over))
        losses.append(
            Loss(code="rows_ignored", message=f"These rows are above the header, and are no rules: {rows}.")
        )
    if canvas and table:
        placed = canvas_with(canvas, table, grid, reader.schemas, reader.declared)
    else:
        name = text_in(layout.settings.get("name"))
        placed = canvas_around(grid, reader.schemas, [name] * bool(name) + layout.titles)
    return Translation(placed, losses=losses + reader.losses)
