"""Which executor drives a run, and whether its tenant has room for it."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from edgewise_core.running.journal import Claimed
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Database

# An executor puts its name on a run, commits, and only then counts. Of two that race for a tenant's last
# place, at least one therefore sees the other, with no lock between them.
_OTHERS_DRIVEN = """(
    SELECT count(*) FROM (
        SELECT FROM executor.runs AS other
        WHERE other.tenant_id = runs.tenant_id AND other.executor_id IS NOT NULL AND other.id <> runs.id
        ORDER BY other.executor_id LIMIT :most
    ) AS driven
)"""
_QUEUED_EARLIER = """(
    SELECT count(*) FROM (
        SELECT FROM executor.runs AS other
        WHERE other.tenant_id = runs.tenant_id AND other.is_active AND other.executor_id IS NULL
            AND other.id < runs.id AND :waits_its_turn
        LIMIT :most
    ) AS queued
)"""
_THIS = "id = :run_id AND is_active AND activations = :number"
_TAKE = select(RunRow).from_statement(
    text(f"""
        UPDATE executor.runs SET executor_id = :executor_id
        WHERE {_THIS} AND coalesce(executor_id, :executor_id) = :executor_id AND {_OTHERS_DRIVEN} < :most
        RETURNING *
    """)  # noqa: S608 - of our own parts
)
_IS_UNTAKEN = text(f"SELECT true FROM executor.runs WHERE {_THIS} AND executor_id IS NULL")  # noqa: S608
_RELEASE = text(f"UPDATE executor.runs SET executor_id = NULL WHERE {_THIS} AND executor_id = :executor_id")  # noqa: S608
# The update takes the run's lock, as all must who add to a journal without being its driver.
_CLAIM = text(f"""
    WITH claimed AS (
        UPDATE executor.runs SET status = CASE status WHEN 'queued' THEN 'running' ELSE status END
        WHERE {_THIS} AND executor_id = :executor_id AND {_OTHERS_DRIVEN} + {_QUEUED_EARLIER} < :most
        RETURNING id
    )
    INSERT INTO executor.journal (run_id, number, entry)
    SELECT
        id,
        (SELECT coalesce(max(number), 0) + 1 FROM executor.journal WHERE run_id = :run_id),
        CAST(CAST(:entry AS text) AS json)
    FROM claimed
    RETURNING number
""")  # noqa: S608


class Claims:
    """Those of one executor. Each is about one activation of a run, which `number` names."""

    def __init__(self, database: Database, executor_id: str, most_per_tenant: int) -> None:
        self._database = database
        self._own = {"executor_id": executor_id, "most": most_per_tenant}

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
        asked = self._about(run_id, number) | {
            "entry": entry.model_dump_json(),
            "waits_its_turn": waits_its_turn,
        }
        while True:
            with suppress(IntegrityError):  # the journal grew meanwhile
                async with self._database.connection() as connection:
                    place = await connection.scalar(_CLAIM, asked)
                return (place, entry) if place else None

    def _about(self, run_id: UUID, number: int) -> dict[str, object]:
        return {**self._own, "run_id": run_id, "number": number}
