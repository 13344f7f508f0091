"""A decision table as rows that import as the same table."""

import re
from collections.abc import Sequence
from dataclasses import replace

from edgewise.formats.sheets.bounds import bound_named
from edgewise.formats.sheets.columns import ANY, ColumnReader
from edgewise.formats.sheets.delimited import write_csv
from edgewise.formats.sheets.headings import ID, KINDS, NOTE, SCHEMAS, TYPED
from edgewise.formats.sheets.layout import is_like_a_name
from edgewise.formats.sheets.notation import Notation
from edgewise.formats.sheets.placing import column_schemas, table_on
from edgewise.formats.sheets.reading import LOCAL_TIME, RESERVED, default_formula, schema_for
from edgewise.formats.sheets.sheet import Cell, folded, tidy
from edgewise.formats.sheets.verbatim import as_formula, as_text, exactly, is_fragile
from edgewise.refusals import Invalid
from edgewise_core.canvas import Canvas
from edgewise_core.language.tables.grid import Grid, InputColumn, OutputColumn
from edgewise_core.values import JsonObject

MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
_LONGEST_CELL = 32_767
_NOTATION = Notation(decimal_mark=".")


def export_sheet(canvas: Canvas, node_id: str | None, file_format: str) -> bytes:
    if not (table := table_on(canvas, node_id)):
        raise Invalid(
            "cannot_export", "Only a decision table can be a spreadsheet, and this workflow has none."
        )
    grid = table[1]
    rows = _Writer(grid, column_schemas(canvas, grid)).rows()
    above = [f"Name: {as_text(canvas.name)}"] if canvas.name else []
    above.append(
        f"Hit policy: {' '.join(filter(None, (grid.hit_policy, grid.aggregation)))}".replace("_", " ")
    )
    if any(re.search(r"(?<![0-9])[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9])", text) for row in rows for text in row):
        above.append("Decimal mark: point")
    rows = [*([text] + [""] * (len(rows[0]) - 1) for text in above), *rows]
    if any(len(text) > _LONGEST_CELL for row in rows for text in row):
        raise Invalid(
            "cannot_export",
            f"A spreadsheet's cell may have {_LONGEST_CELL:,} characters. Shorten the longest note.",
        )
    if file_format == "csv":
        return write_csv(rows)
    from edgewise.formats.sheets.workbook import write_xlsx  # noqa: PLC0415 - slow to import

    return write_xlsx(rows, len(above))


class _Writer:
    def __init__(self, grid: Grid, schemas: dict[str, JsonObject]) -> None:
        self._grid, self._schemas = grid, schemas
        self._formulas = {each.name: each.formula for each in grid.inputs}

    def rows(self) -> list[list[str]]:
        grid = self._grid
        ids = [
            exactly(rule.id) if re.fullmatch(r"\(.*\)|.*:", rule.id) else as_text(rule.id)
            for rule in grid.rules
        ]
        columns = [
            ({"name": "Rule id"}, ids),
            *(self._input(at, each) for at, each in enumerate(grid.inputs)),
            *(self._output(at, each) for at, each in enumerate(grid.outputs)),
            ({"name": "Notes", "role": "note"}, [as_text(rule.note) for rule in grid.rules]),
        ]
        names = [folded(each.name) for side in (grid.inputs, grid.outputs) for each in side]
        is_obvious = (
            grid.inputs
            and grid.rules
            and not grid.outputs[1:]
            and len(set(names)) == len(names)
            and not any(ID.fullmatch(name) or NOTE.fullmatch(name) for name in names)
        )
        has_own_formulas = any(each.formula != default_formula(each.name) for each in grid.inputs)
        has_own_formulas |= any(LOCAL_TIME.search(cell) for rule in grid.rules for cell in rule.when)
        has_own_formulas |= any(bound_named(each.name) for each in grid.inputs)
        is_needed = {
            "role": not is_obvious,
            "formula": has_own_formulas,
            "note": True,
            "allowed": True,
            "default": True,
        }
        described = {
            key: [f"({key})", *(details.get(key, "") for details, _ in columns[1:])]
            for key, needed in is_needed.items()
            if needed and any(key in details for details, _ in columns)
        }
        default = [described.pop("default")] if "default" in described else []
        rules = map(list, zip(*(cells for _, cells in columns), strict=True))
        return [[details["name"] for details, _ in columns], *described.values(), *rules, *default]

    def _input(self, at: int, column: InputColumn) -> tuple[dict[str, str], list[str]]:
        reader = ColumnReader(column.name, is_test=True, notation=_NOTATION, columns=self._formulas)
        sources = [rule.when[at] for rule in self._grid.rules]
        cells = _spelt(sources, reader)
        details = self._details(column, reader) | {
            "role": "input",
            "formula": as_text(column.formula) or exactly(""),
        }
        # The type is named where the cells alone would give another.
        schema = {
            key: value for key, value in self._schemas[column.formula].items() if key in ("type", "format")
        }
        declared = next((name for name, each in SCHEMAS.items() if each == schema), None)
        if (
            declared
            and details["name"] == column.name
            and schema_for(None, reader.read(_cells(cells)).kinds) != schema
        ):
            reader = replace(reader, declared=KINDS[declared])
            details |= self._details(column, reader) | {"name": f"{column.name} ({declared})"}
            cells = _spelt(sources, reader)
        return details, cells

    def _output(self, at: int, column: OutputColumn) -> tuple[dict[str, str], list[str]]:
        reader = ColumnReader(column.name, is_test=False, notation=_NOTATION, columns=self._formulas)
        default = [] if column.default is None else [column.default]
        cells = _spelt([*(rule.then[at] for rule in self._grid.rules), *default], reader)
        details = self._details(column, reader) | {"role": "output"}
        return details | ({"default": cells.pop()} if default else {}), cells

    def _details(self, column: InputColumn | OutputColumn, reader: ColumnReader) -> dict[str, str]:
        name = column.name
        is_plain = (
            name == tidy(name) and is_like_a_name(name) and not TYPED.fullmatch(name) and "\\" not in name
        )
        details = {"name": as_text(name) if is_plain else exactly(name)}
        if column.allowed is not None:
            details["allowed"] = _spelt([column.allowed], replace(reader, is_test=True))[0]
        return details | ({"note": as_text(column.note)} if column.note else {})


def _cells(texts: Sequence[str]) -> list[Cell | None]:
    return [Cell(at, 1, text) for at, text in enumerate(texts)]


def _spelt(sources: Sequence[str], reader: ColumnReader) -> list[str]:
    """Each cell in the plainest way that reads as its formula again, which is found by reading it."""
    spellings = {source: _plainly(source, is_test=reader.is_test) for source in sources}
    for fallback in (str, as_formula):
        if not (misread := _misread(spellings, reader)):
            break
        spellings |= {source: fallback(source) for source in misread}
    else:
        if _misread(spellings, reader):
            return list(map(as_formula, sources))
    return [spellings[source] for source in sources]


def _plainly(source: str, *, is_test: bool) -> str:
    if is_test and source == ANY:
        return "any"
    # Text that starts with a digit keeps its quotation marks, or a spreadsheet would make a number of it.
    return re.sub(
        r'@"([0-9-]{10})"|"([^\W\d_][^"\\]*+)"|"(?:[^"\\]|\\.)*+"',
        lambda found: found[1] or found[2] or found[0],
        source,
    )


def _misread(spellings: dict[str, str], reader: ColumnReader) -> list[str]:
    unfit = [
        source
        for source, text in spellings.items()
        if not text or folded(text).rstrip(":") in RESERVED or (is_fragile(text) and text != exactly(source))
    ]
    try:
        read = reader.read(_cells(list(spellings.values()))).formulas
    except Invalid:
        if len(spellings) == 1:
            return list(spellings)
        alone = [source for source, text in spellings.items() if _misread({source: text}, reader)]
        return alone or list(spellings)
    return unfit + [source for source, formula in zip(spellings, read, strict=True) if formula != source]
