from datetime import UTC, datetime, timedelta

from sqlalchemy import delete
from sqlmodel import col, select

from edgewise_executor.store.conversations import ConversationRow
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Database
from edgewise_platform.ids import first_id_at

_BATCH = 500


async def delete_old_runs(database: Database, days: float) -> None:
    """Those that ended so long ago, with their journals, waits and callbacks, and conversations as old."""
    cutoff = datetime.now(UTC) - timedelta(days=days)
    old = select(RunRow.id).where(RunRow.id < first_id_at(cutoff), col(RunRow.finished_at) < cutoff)
    batch = delete(RunRow).where(col(RunRow.id).in_(old.limit(_BATCH).with_for_update(skip_locked=True)))
    async with database.session() as session:
        await session.exec(delete(ConversationRow).where(col(ConversationRow.updated_at) < cutoff))
        while (await session.exec(batch)).rowcount:
            pass
