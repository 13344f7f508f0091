"""Which executor drives a run, and whether its tenant has room for it."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

import asyncpg
from sqlalchemy import select, text

from edgewise_core.running.journal import Claimed
from edgewise_executor.store.runs import RunRow
from edgewise_platform.batching import Batcher
from edgewise_platform.database import Database

# An executor puts its name on a run, commits, and only then counts. Of two that race for a tenant's last
# place, at least one therefore sees the other, with no lock between them.
_OTHERS_DRIVEN = """(
    SELECT count(*) FROM (
        SELECT FROM executor.runs AS other
        WHERE other.tenant_id = runs.tenant_id AND other.executor_id IS NOT NULL AND other.id <> runs.id
        ORDER BY other.executor_id LIMIT {most}
    ) AS driven
)"""
_QUEUED_EARLIER = """(
    SELECT count(*) FROM (
        SELECT FROM executor.runs AS other
        WHERE other.tenant_id = runs.tenant_id AND other.is_active AND other.executor_id IS NULL
            AND other.id < runs.id AND asked.waits_its_turn
        LIMIT $2
    ) AS queued
)"""
_THIS = "id = :run_id AND is_active AND activations = :number"
_TAKE = select(RunRow).from_statement(
    text(f"""
        UPDATE executor.runs SET executor_id = :executor_id
        WHERE {_THIS} AND coalesce(executor_id, :executor_id) = :executor_id
            AND {_OTHERS_DRIVEN.format(most=":most")} < :most
        RETURNING *
    """)  # noqa: S608 - of our own parts
)
_IS_UNTAKEN = text(f"SELECT true FROM executor.runs WHERE {_THIS} AND executor_id IS NULL")  # noqa: S608
_RELEASE = text(f"UPDATE executor.runs SET executor_id = NULL WHERE {_THIS} AND executor_id = :executor_id")  # noqa: S608
# The update takes the run's lock, as all must who add to a journal without being its driver.
_CLAIM = f"""
    WITH claimed AS (
        UPDATE executor.runs SET status = CASE status WHEN 'queued' THEN 'running' ELSE status END
        FROM unnest($3::uuid[], $4::integer[], $5::text[], $6::boolean[])
            AS asked (run_id, number, entry, waits_its_turn)
        WHERE id = ANY($3) AND id = asked.run_id AND is_active AND activations = asked.number
            AND executor_id = $1 AND {_OTHERS_DRIVEN.format(most="$2")} + {_QUEUED_EARLIER} < $2
        RETURNING id, activations, asked.entry
    ), written AS (
        INSERT INTO executor.journal (run_id, number, entry)
        SELECT id, (SELECT coalesce(max(number), 0) + 1 FROM executor.journal WHERE run_id = id), entry::json
        FROM claimed
        RETURNING run_id, number
    )
    SELECT id, activations, number FROM claimed JOIN written ON run_id = id
"""  # noqa: S608


class _Asked(NamedTuple):
    run_id: UUID
    number: int
    entry: str
    waits_its_turn: bool


class Claims:
    """Those of one executor. Each is about one activation of a run, which `number` names."""

    def __init__(self, database: Database, executor_id: str, most_per_tenant: int) -> None:
        self._database = database
        self._own = {"executor_id": executor_id, "most": most_per_tenant}
        self._connection = database.dedicated_connection()
        self._claims = Batcher(self._claim_together)

    async def take(self, run_id: UUID, number: int) -> RunRow | None:
        """Puts the executor's name on a run from the queue, if its tenant seems to have room."""
        async with self._database.session() as session:
            run: RunRow | None = await session.scalar(_TAKE, self._about(run_id, number))
        return run

    async def is_untaken(self, run_id: UUID, number: int) -> bool:
        async with self._database.connection() as connection:
            return bool(await connection.scalar(_IS_UNTAKEN, self._about(run_id, number)))

    async def release(self, run_id: UUID, number: int) -> None:
        async with self._database.connection() as connection:
            await connection.execute(_RELEASE, self._about(run_id, number))

    async def claim(
        self, run_id: UUID, number: int, driver: UUID, *, waits_its_turn: bool
    ) -> tuple[int, Claimed] | None:
        """Adds the entry that makes any earlier driver let go, and returns it with its number.

        None if the tenant has no room, or the run has gone on without this executor.
        """
        entry = Claimed(at=datetime.now(UTC), driver=driver)
        asked = _Asked(run_id, number, entry.model_dump_json(), waits_its_turn)
        while True:
            with suppress(asyncpg.UniqueViolationError):  # the journal grew meanwhile
                place = await self._claims.submit(asked)
                return (place, entry) if place else None

    async def _claim_together(self, asked: list[_Asked]) -> list[int | None]:
        rows = await self._connection.fetch(_CLAIM, *self._own.values(), *zip(*asked, strict=True))
        places = {(run_id, number): place for run_id, number, place in rows}
        return [places.get(each[:2]) for each in asked]

    def _about(self, run_id: UUID, number: int) -> dict[str, object]:
        return {**self._own, "run_id": run_id, "number": number}
