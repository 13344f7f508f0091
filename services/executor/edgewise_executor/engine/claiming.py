"""Taking charge of a run, which makes any earlier driver let go."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError

from edgewise_core.running.journal import Claimed
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session

# The update takes the run's lock, as all must who add to a journal from outside its leg.
_CLAIM = select(RunRow).from_statement(
    text("""
        WITH claimed AS (
            UPDATE executor.runs SET status = CASE status WHEN 'queued' THEN 'running' ELSE status END
            WHERE id = :run_id AND has_leg AND legs = :number
            RETURNING *
        ), noted AS (
            INSERT INTO executor.journal (run_id, number, entry)
            SELECT
                id,
                (SELECT coalesce(max(number), 0) + 1 FROM executor.journal WHERE run_id = :run_id),
                CAST(CAST(:entry AS text) AS json)
            FROM claimed
        )
        SELECT * FROM claimed
    """)
)


async def claim(session: Session, run_id: UUID, number: int, driver: UUID) -> RunRow | None:
    """None if the run no longer needs this leg."""
    entry = Claimed(at=datetime.now(UTC), driver=driver).model_dump_json()
    while True:
        with suppress(IntegrityError):  # the journal grew meanwhile
            run: RunRow | None = await session.scalar(
                _CLAIM, {"run_id": run_id, "number": number, "entry": entry}
            )
            return run
