"""Reads and writes the journals of runs."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Text, bindparam, cast, func, text
from sqlmodel import col, select

from edgewise_core.running.journal import ENTRY, Entry
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import dump_text, load_json
from edgewise_executor.store.runs import JournalRow
from edgewise_platform.batching import Batcher
from edgewise_platform.database import Database, Session

_READ = (
    select(cast(JournalRow.entry, Text))
    .where(JournalRow.run_id == bindparam("run_id"), JournalRow.number > bindparam("after"))
    .order_by(col(JournalRow.number))
    .limit(bindparam("limit"))
)
_WRITE = """
    INSERT INTO executor.journal (run_id, number, entry)
    SELECT :run_id, :after + place, entry::json
    FROM unnest(CAST(:entries AS text[])) WITH ORDINALITY AS new (entry, place)
"""
_WRITE_ALL, _WRITE_IF_FREE = text(_WRITE), text(f"{_WRITE} ON CONFLICT DO NOTHING")

BATCH = 500


class Addition(NamedTuple):
    """Is written whole, or raises IntegrityError if the journal has grown past `after`."""

    run_id: UUID
    after: int
    entries: Sequence[Entry]

    def parameters(self) -> JsonObject:
        return self._asdict() | {"entries": list(map(dump_text, self.entries))}


async def read(session: Session, run_id: UUID, after: int) -> list[Entry]:
    """The next batch."""
    stored = await session.exec(_READ, params={"run_id": run_id, "after": after, "limit": BATCH})
    return [ENTRY.validate_python(load_json(entry)) for entry in stored]


async def length(session: Session, run_id: UUID) -> int:
    query = select(func.max(JournalRow.number)).where(JournalRow.run_id == run_id)
    return (await session.exec(query)).one() or 0


async def write(transaction: Session, addition: Addition) -> None:
    await (await transaction.connection()).execute(_WRITE_ALL, addition.parameters())


def writing_together(database: Database) -> Batcher[Addition, None]:
    return Batcher(partial(_write_many, database))


async def _write_many(database: Database, additions: list[Addition]) -> list[None]:
    async with database.connection() as connection:
        await connection.execute(_WRITE_ALL, [addition.parameters() for addition in additions])
    return [None] * len(additions)


async def append(transaction: Session, run_id: UUID, entry: Entry) -> None:
    """Writes after whatever is there. The run's row must be locked, so that its leg cannot end meanwhile."""
    connection = await transaction.connection()
    while True:
        addition = Addition(run_id, await length(transaction, run_id), [entry])
        if (await connection.execute(_WRITE_IF_FREE, addition.parameters())).rowcount:
            return
