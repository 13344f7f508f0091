"""Reads and writes the journals of runs."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

import asyncpg
from sqlalchemy import Text, bindparam, cast, func
from sqlalchemy.exc import IntegrityError
from sqlmodel import col, select

from edgewise_core.running.journal import ENTRY, Entry
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.wire import dump_text, load_json
from edgewise_executor.store.inserting import as_sent, received, records
from edgewise_executor.store.runs import JournalRow
from edgewise_executor.store.waits import WITHDRAWN
from edgewise_platform.database import DedicatedConnection, Session

_READ = (
    select(cast(JournalRow.entry, Text))
    .where(JournalRow.run_id == bindparam("run_id"), JournalRow.number > bindparam("after"))
    .order_by(col(JournalRow.number))
    .limit(bindparam("limit"))
)
_WRITE = """
    INSERT INTO executor.journal (run_id, number, entry)
    SELECT run_id, number, entry::json
    FROM json_to_recordset($1::text::json) AS added (run_id uuid, number integer, entry text)
"""
_ENDING = ("status", "outcome", "output", "error", "path", "usage", "fired", "finished_at")
# The last condition locks the runs before their journals grow, which is the order that all writers keep.
_WRITE_AND_END = f"""
    WITH ended AS (
        UPDATE executor.runs
        SET ({", ".join(_ENDING)}) = ({received(_ENDING)}), is_active = false, executor_id = NULL
        FROM {records("$2", ("id", *_ENDING))}
        WHERE runs.id = ANY($3::uuid[]) AND runs.id = new.id AND runs.finished_at IS NULL
        RETURNING runs.id
    ), withdrawn AS (
        UPDATE executor.waits SET closed_as = '{WITHDRAWN}'
        WHERE run_id = ANY(ARRAY(SELECT id FROM ended)) AND closed_as IS NULL
    ), written AS ({_WRITE} WHERE (SELECT count(*) FROM ended) >= 0)
    SELECT id FROM ended
"""  # noqa: S608 - of our own columns

BATCH = 500


class Collision(Exception):
    """The journal has grown past where an addition was to go. Nothing of that was written."""


class Addition(NamedTuple):
    run_id: UUID
    after: int
    entries: Sequence[Entry]
    ending: JsonObject | None = None
    """The run's final columns, if the entries end it."""


def _sent(*additions: Addition) -> str:
    rows: list[Json] = [
        {"run_id": run_id, "number": number, "entry": dump_text(entry)}
        for run_id, after, entries, _ in additions
        for number, entry in enumerate(entries, after + 1)
    ]
    return dump_text(rows)


async def size(session: Session, run_id: UUID, after: int) -> int:
    """In bytes."""
    query = select(func.sum(func.octet_length(cast(JournalRow.entry, Text))))
    return (
        await session.exec(query.where(JournalRow.run_id == run_id, JournalRow.number > after))
    ).one() or 0


async def read(session: Session, run_id: UUID, after: int) -> list[Entry]:
    """The next batch."""
    stored = await session.exec(_READ, params={"run_id": run_id, "after": after, "limit": BATCH})
    return [ENTRY.validate_python(load_json(entry)) for entry in stored]


async def length(session: Session, run_id: UUID) -> int:
    query = select(func.max(JournalRow.number)).where(JournalRow.run_id == run_id)
    return (await session.exec(query)).one() or 0


async def write(transaction: Session, addition: Addition) -> None:
    """Its entries alone."""
    try:
        await (await transaction.connection()).exec_driver_sql(_WRITE, (_sent(addition),))
    except IntegrityError as error:
        raise Collision from error


async def write_together(connection: DedicatedConnection, additions: list[Addition]) -> list[bool]:
    """Of each, whether it ended its run."""
    endings = {each.run_id: as_sent({"id": each.run_id, **each.ending}) for each in additions if each.ending}
    try:
        if not endings:
            await connection.fetch(_WRITE, _sent(*additions))
            return [False] * len(additions)
        sent = dump_text(list(endings.values()))
        ended = {
            row[0] for row in await connection.fetch(_WRITE_AND_END, _sent(*additions), sent, list(endings))
        }
    except asyncpg.IntegrityConstraintViolationError as error:
        raise Collision from error
    return [each.ending is not None and each.run_id in ended for each in additions]


async def append(transaction: Session, run_id: UUID, entry: Entry) -> None:
    """Writes after whatever is there. The run's row must be locked, so that it is not suspended meanwhile."""
    connection = await transaction.connection()
    while True:
        sent = _sent(Addition(run_id, await length(transaction, run_id), [entry]))
        if (await connection.exec_driver_sql(f"{_WRITE} ON CONFLICT DO NOTHING", (sent,))).rowcount:
            return
