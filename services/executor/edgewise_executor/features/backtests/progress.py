"""Keeps backtests going in the background, and deletes the old ones."""

import asyncio
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import delete, update
from sqlmodel import col, select

from edgewise_executor.features.backtests.batches import LEASE
from edgewise_executor.features.backtests.replaying import replay_batch
from edgewise_executor.features.backtests.rows import try_rows
from edgewise_executor.features.backtests.tables import BacktestRow
from edgewise_executor.features.parts import Parts
from edgewise_platform.database import Database, is_outage
from edgewise_platform.ids import first_id_at
from edgewise_platform.refusals import NotFound

log = structlog.get_logger()

_IDLE_SECONDS = 2
_KEPT_DAYS = 7


async def next_batch(executor: Parts, test: BacktestRow) -> BacktestRow:
    """Returns the backtest as it is afterwards."""
    return await (try_rows if test.plan else replay_batch)(executor, test)


async def release(database: Database, test: BacktestRow, **changes: object) -> None:
    async with database.session() as session:
        await session.exec(
            update(BacktestRow).filter_by(id=test.id).values(leased_until=datetime.now(UTC), **changes)
        )


async def continue_backtests(executor: Parts) -> None:
    """One batch of the backtest that has waited longest."""
    now, leased_until = datetime.now(UTC), col(BacktestRow.leased_until)
    free = select(BacktestRow.id).where(BacktestRow.status == "running", leased_until <= now)
    free = free.order_by(leased_until).limit(1).with_for_update(skip_locked=True)
    lease = update(BacktestRow).where(col(BacktestRow.id).in_(free)).values(leased_until=now + LEASE)
    async with executor.database.session() as session:
        test = (await session.exec(lease.returning(BacktestRow))).scalars().first()
    if test is None:
        await asyncio.sleep(_IDLE_SECONDS)
        return
    try:
        await release(executor.database, await next_batch(executor, test))
    except NotFound:  # it has been deleted
        await release(executor.database, test, status="failed")
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("backtest_failed", backtest_id=str(test.id))
        await release(executor.database, test, status="failed")


async def delete_old_backtests(database: Database, run_retention_days: float | None) -> None:
    """A data set is kept no longer than runs are."""
    kept_for = timedelta(days=min(_KEPT_DAYS, run_retention_days or _KEPT_DAYS))
    async with database.session() as session:
        await session.exec(
            delete(BacktestRow).where(col(BacktestRow.id) < first_id_at(datetime.now(UTC) - kept_for))
        )
