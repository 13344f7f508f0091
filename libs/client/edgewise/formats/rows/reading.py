"""Reads a data set one row at a time.

data = DataSet(Path("applications.csv").read_bytes(), canvas.contract.input)
for row in data:
    print(row.number, data.inputs(row), data.reference(row))
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from edgewise.formats.rows.columns import INPUT, REFERENCE, Columns, placed
from edgewise.formats.rows.tabular import Records, csv_records, workbook_records
from edgewise.formats.saved_text import text_of
from edgewise.formats.sheets.delimited import MOST_LINES, lines_in
from edgewise.refusals import Invalid
from edgewise_core.values import Json, JsonObject, as_text, check_shape, preview
from edgewise_core.values.codec import DECODER
from edgewise_core.values.wire import dump_json

_AS_IN_JSON = re.compile(r"\s*(?:\{|\[\s*[{\]])")
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")
_REFERENCES = ((REFERENCE,), (INPUT, REFERENCE))
_DEEPEST = 64
_KINDS = "Send a CSV, XLSX or JSON Lines file."


class Row(NamedTuple):
    number: int
    """As a spreadsheet program shows it. JSON objects count from 1."""
    cells: JsonObject
    """By the names of their columns, without the empty ones."""


class DataSet:
    """Iterate over it once. That raises Invalid, perhaps only at the end, so act on no row before then.

    `renamed` says which field a column gives, where its name does not. A value that breaks the contract is
    kept as it is written, so that only its own row is refused.
    """

    def __init__(
        self,
        source: bytes | Sequence[JsonObject],
        contract: JsonObject | None,
        *,
        renamed: Mapping[str, str] | None = None,
        sheet: str | None = None,
        roots: JsonObject | None = None,
    ) -> None:
        self.columns = Columns(contract, roots, renamed)
        self._source, self._sheet = source, sheet

    def __iter__(self) -> Iterator[Row]:
        count = 0
        for count, record in enumerate(self._records(), 1):
            if count > MOST_LINES:
                raise _too_long()
            yield Row(*record)
        if not count:
            raise Invalid("no_rows", "The data set has no rows.")
        self.columns.refuse_if_incomplete()

    def inputs(self, row: Row) -> JsonObject:
        inputs: JsonObject = self._placed(row).get(INPUT, {})
        return inputs

    def reference(self, row: Row) -> str | None:
        name = next((name for name in row.cells if self.columns.found[name].path in _REFERENCES), None)
        return None if name is None or row.cells[name] is None else as_text(row.cells[name])

    def _placed(self, row: Row) -> JsonObject:
        return placed(((name, self.columns.found[name].path) for name in row.cells), row.cells)

    def _records(self) -> Records:
        source = self._source
        if not isinstance(source, bytes):
            return self._objects(source)
        if source.startswith(b"PK\x03\x04"):
            return workbook_records(source, self.columns, self._sheet)
        if (text := text_of(source)) is None:
            raise Invalid("unknown_format", f"The file is neither text nor a workbook. {_KINDS}")
        if max(text.count("\n"), text.count("\r")) > MOST_LINES:
            raise _too_long()
        return (
            self._objects(_json_values(text)) if _AS_IN_JSON.match(text) else csv_records(text, self.columns)
        )

    def _objects(self, records: Iterable[Json]) -> Records:
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise Invalid("broken_file", f"Row {number} is {preview(record)}, and should be an object.")
            cells = dict(self.columns.flattened(record))
            for name in cells:
                if name not in self.columns.found:
                    self.columns.add(name)
            yield number, cells


def _too_long() -> Invalid:
    return Invalid("limit_exceeded", f"A data set may have {MOST_LINES:,} lines. Split it.")


def _json_values(text: str) -> Iterator[Json]:
    """Those of JSON Lines, or of one list."""
    is_list = text.lstrip().startswith("[")
    at, end = (text.index("[") + 1, len(text.rstrip()) - 1) if is_list else (0, len(text))
    try:
        if is_list and text[end] != "]":
            raise json.JSONDecodeError("The list is not closed", text, end)
        while (gap := _BETWEEN_OBJECTS.match(text, at)) and (at := gap.end()) < end:
            value, after = DECODER.raw_decode(text, at)
            check_shape(value, _DEEPEST)
            dump_json(value)  # refuses half of a surrogate pair
            at = after
            yield value
    except (ValueError, RecursionError) as error:
        why, at = (error.msg, error.pos) if isinstance(error, json.JSONDecodeError) else (str(error), at)
        line = sum(1 for _ in lines_in(text[: at + 1]))
        raise Invalid("broken_file", f"The file breaks at line {line}: {why}.", line=line) from None
