"""Stores any number of new runs in one statement."""

from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import JSON, Column
from sqlalchemy.dialects import postgresql

from edgewise_core.values import Json, JsonObject
from edgewise_core.values.wire import dump_text
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.schema import METADATA
from edgewise_platform.database import DedicatedConnection, Session
from edgewise_platform.heads import STAMP_OF_NEW

_COLUMNS = METADATA.tables[f"executor.{RunRow.__tablename__}"].columns
_JSON_COLUMNS = tuple(column.name for column in _COLUMNS if isinstance(column.type, JSON))


def _sent_type(column: Column[Json]) -> str:
    """JSON travels as text, as PostgreSQL cannot take apart a document that holds the NUL character."""
    return "text" if column.name in _JSON_COLUMNS else column.type.compile(postgresql.dialect())  # type: ignore[no-untyped-call]


def as_sent(columns: JsonObject) -> JsonObject:
    """For `json_to_recordset`. A column that is left out is null."""
    sent = columns.copy()
    for name in _JSON_COLUMNS:
        if (value := columns.get(name)) is not None:
            sent[name] = dump_text(value)
    return sent


def records(parameter: str, names: Iterable[str], *more: str) -> str:
    """SQL that reads a JSON list of `as_sent` objects as the table `new`."""
    declared = [*(f"{name} {_sent_type(_COLUMNS[name])}" for name in names), *more]
    return f"json_to_recordset({parameter}::text::json) AS new ({', '.join(declared)})"


def received(names: Iterable[str]) -> str:
    return ", ".join(f"new.{name}::json" if name in _JSON_COLUMNS else f"new.{name}" for name in names)


_NAMES = _COLUMNS.keys()
_EXTRAS = ("stamp text", "key_digest text", "request_digest text", "reply text")
_INSERT = f"""
    WITH fresh AS (
        SELECT * FROM {records("$1", _NAMES, *_EXTRAS)}
        WHERE stamp IS NULL OR stamp = {STAMP_OF_NEW}
    ), keyed AS (
        INSERT INTO executor.idempotency_keys (tenant_id, key_digest, request_digest, reply)
        SELECT tenant_id, decode(key_digest, 'base64'), decode(request_digest, 'base64'),
            decode(reply, 'base64')
        FROM fresh WHERE key_digest IS NOT NULL
    )
    INSERT INTO executor.runs ({", ".join(_NAMES)}) SELECT {received(_NAMES)} FROM fresh AS new
"""  # noqa: S608 - of our own columns
_INSERT_AND_LIST = f"{_INSERT} RETURNING id"


async def insert_together(connection: DedicatedConnection, rows: list[JsonObject]) -> list[bool]:
    """Of each `as_sent` row, whether it was stored. One with a `stamp` is not if its workflow has changed.

    A row may bring the columns of its idempotency key. If that has been used, the statement is refused.
    """
    stored = await connection.fetch(_INSERT_AND_LIST, dump_text(rows))
    if len(stored) == len(rows):
        return [True] * len(rows)
    ids: set[UUID] = {record[0] for record in stored}
    return [UUID(str(row["id"])) in ids for row in rows]


async def insert(transaction: Session, rows: list[JsonObject]) -> int:
    """As `insert_together`. Returns how many were stored."""
    return (await (await transaction.connection()).exec_driver_sql(_INSERT, (dump_text(rows),))).rowcount
