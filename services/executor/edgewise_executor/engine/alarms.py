import asyncio
from datetime import UTC, datetime

from sqlmodel import col, select

from edgewise_executor.engine.queue import ensure_leg
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import POLL_SECONDS, Signals
from edgewise_platform.database import Database

_BATCH = 100


async def wake_sleeping_runs(database: Database, signals: Signals) -> None:
    """Those that gave up their leg while they had only a distant retry to wait for."""
    due = select(RunRow).where(col(RunRow.wake_at) <= datetime.now(UTC)).limit(_BATCH)
    async with database.transaction() as transaction:
        woken = (await transaction.exec(due.with_for_update(key_share=True, skip_locked=True))).all()
        for run in woken:
            await ensure_leg(transaction, run)
    if woken:
        signals.work_added()
    if len(woken) < _BATCH:
        await asyncio.sleep(POLL_SECONDS)
