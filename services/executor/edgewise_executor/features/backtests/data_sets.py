"""Takes in a data set. All of it is read before any is stored, so a fault in its last row leaves nothing."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import insert

from edgewise.formats.rows.columns import REFERENCE, FieldPath, listed, name_key
from edgewise.formats.rows.reading import DataSet
from edgewise.models.backtests import BacktestRequest
from edgewise.models.common import Pins, rfc3339
from edgewise_core.analysis.sources import Reader, Sources
from edgewise_core.canvas import ERROR, OK
from edgewise_core.nodes.sub_workflow import output_of
from edgewise_core.running.program import Program
from edgewise_core.running.row_trials import OUTCOME, has_outcome_port
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.limits import Limits
from edgewise_core.values.wire import dump_json, load_json
from edgewise_executor.engine.programs import Pinned
from edgewise_executor.features.backtests.tables import DataRow
from edgewise_platform.database import Session, searchable
from edgewise_platform.refusals import Invalid, over_limit

NODES, EXPECT, CONTEXT = "nodes", "expect", "context"
STARTED_AT = {"type": "string", "format": "date-time"}

_BATCH_ROWS = 1000
_BATCH_BYTES = 4_000_000
_MOST_STORED_BYTES = 1_000_000_000
_LONGEST_REFERENCE = 255


class Plan(BaseModel):
    """What is fixed when the backtest starts."""

    compare_to: int
    pins: Pins
    """Those of that version."""
    columns: list[tuple[str, FieldPath | None]]
    unfilled: list[str]
    by: list[str]
    outputs: list[str]
    started_at: str
    batch: int
    """How many rows are held at once."""


@dataclass(frozen=True, slots=True)
class Taken:
    plan: Plan
    count: int
    _spool: IO[bytes]

    async def store(self, transaction: Session, backtest_id: UUID) -> None:
        def rows() -> Iterator[dict[str, Any]]:
            for number, reference, cells in map(load_json, self._spool):
                yield {"backtest_id": backtest_id, "number": number, "reference": reference, "cells": cells}

        self._spool.seek(0)
        unstored, connection = rows(), await transaction.connection()
        while batch := list(islice(unstored, self.plan.batch)):
            await connection.execute(insert(DataRow), batch)


@asynccontextmanager
async def taking(
    source: bytes | list[JsonObject], request: BacktestRequest, old: Pinned, new: Pinned, limits: Limits
) -> AsyncIterator[Taken]:
    """The rows wait in a file that has no name, so that reading holds neither them nor a connection."""
    programs = [old.program, new.program]
    outputs = _outputs(programs)
    roots = {
        NODES: _record(_effects(programs)),
        EXPECT: _record({OUTCOME: _outcomes(programs), "output": _record(outputs)}),
        CONTEXT: _record({"started_at": STARTED_AT}),
    }
    data = DataSet(source, _contract(*programs), renamed=request.columns, sheet=request.sheet, roots=roots)
    with TemporaryFile() as spool:
        count, largest = await asyncio.to_thread(_spool, data, spool, limits)
        plan = Plan(
            compare_to=old.program.ref.version,
            pins=old.pins,
            columns=[(name, column.path) for name, column in data.columns.found.items()],
            unfilled=data.columns.unfilled,
            by=list(dict.fromkeys(_column_to_group_by(name, data) for name in request.by)),
            outputs=list(outputs),
            started_at=rfc3339(datetime.now(UTC)),
            batch=min(_BATCH_ROWS, _BATCH_BYTES // largest + 1),
        )
        yield Taken(plan, count, spool)


def _spool(data: DataSet, spool: IO[bytes], limits: Limits) -> tuple[int, int]:
    """Returns the number of rows, and the bytes of the largest."""
    count = size = largest = 0
    for row in data:
        reference = data.reference(row)
        line = dump_json([row.number, reference and searchable(reference[:_LONGEST_REFERENCE]), row.cells])
        count, largest = count + 1, max(largest, len(line))
        if largest > limits.max_value_bytes:
            raise over_limit("max_value_bytes", f"Row {row.number} is over {limits.max_value_bytes:,} bytes")
        if (size := size + spool.write(line + b"\n")) > _MOST_STORED_BYTES:
            detail = f"The rows, as JSON, are over {_MOST_STORED_BYTES:,} bytes. Split the data set."
            raise Invalid("limit_exceeded", detail)
    return count, largest


def _column_to_group_by(wanted: str, data: DataSet) -> str:
    found = data.columns.found
    alike = (name for name in found if name_key(name) == name_key(wanted))
    if (name := wanted if wanted in found else next(alike, None)) is None:
        detail = f"There is no column {wanted[:80]!r} to break down by. The columns are: {listed(found)}."
        raise Invalid("invalid_column", detail)
    if found[name].path == (REFERENCE,):  # nor could it then be erased
        raise Invalid("invalid_column", "A reference names one case. Break down by what rows share.")
    return name


def _record(fields: JsonObject) -> JsonObject:
    return {"type": "object", "properties": fields}


def _contract(old: Program, new: Program) -> JsonObject:
    """The new version's, with the fields that only the old one takes."""
    before, after = (schemas.inline_refs(each.flow.canvas.contract.input or {}) for each in (old, new))
    dropped = set(schemas.property_names(before)) - set(schemas.property_names(after))
    fields = {name: field for name, field in schemas.properties(before).items() if name in dropped}
    if not schemas.is_open(after) and any(map(schemas.takes_any_field, (before, after))):
        after = after | {"additionalProperties": True}
    return after | {"properties": schemas.properties(after) | fields}


def _effects(programs: list[Program]) -> JsonObject:
    effects: JsonObject = {}
    for node in (node for program in programs for node in program.reachable_nodes() if node.is_effect):
        given = schemas.inline_refs(node.output_schema)
        fields = schemas.properties(effects.get(node.id)) | schemas.properties(given)
        if not has_outcome_port(node):
            fields[OUTCOME] = {"enum": [*(node.outcomes or (OK,)), ERROR]}
        effects[node.id] = _record(fields) | {"additionalProperties": not given}
    return effects


def _outcomes(programs: list[Program]) -> JsonObject:
    return {"enum": list({name: None for each in programs for name in each.flow.canvas.contract.outcomes})}


def _outputs(programs: list[Program]) -> JsonObject:
    outputs = (schemas.properties(output_of(each.flow.canvas)) for each in programs)
    declared = {name: field for fields in outputs for name, field in fields.items()}
    computed: dict[str, set[tuple[str, str | None]]] = defaultdict(set)
    for flow in (each.flow for each in programs):
        sources = Sources(flow)
        ends = ((step.id, step.node.inputs) for step in flow.steps if step.type.kind == "end")
        for reader, bound in ((None, flow.canvas.contract.output_bindings), *ends):
            for name, expression in bound.items():
                found = sources.type_of(expression, Reader(reader))
                kinds = (schemas.json_types(found) or {"any"}) - {"null"}
                computed[name] |= {(kind, found.get("format")) for kind in kinds}
    return {name: field or _to_read_as(computed[name]) for name, field in declared.items()}


def _to_read_as(kinds: set[tuple[str, str | None]]) -> JsonObject:
    """So that `yes` is expected as true where an output has no declared type, but can only be a boolean."""
    match list(kinds):
        case [("boolean" | "string" as kind, form)]:
            return {"type": kind} | ({"format": form} if form else {})
    return {}
