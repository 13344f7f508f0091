"""An answer and a deadline both close a wait under the run's lock, so that only one of them does."""

import asyncio
from datetime import UTC, datetime

from sqlmodel import col, select

from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.pause import ANSWERED_BY, TIMED_OUT
from edgewise_core.running.journal import Settled
from edgewise_core.running.results import StepKey
from edgewise_core.values import JsonObject, schemas
from edgewise_executor.engine.queue import ensure_leg
from edgewise_executor.store import journal
from edgewise_executor.store.records import find_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import POLL_SECONDS, Signals
from edgewise_executor.store.waits import WaitRow
from edgewise_platform.database import Database, Session

_BATCH = 100


def with_defaults(wait: WaitRow, values: JsonObject) -> JsonObject:
    return schemas.with_defaults(values, schemas.defaults(schemas.inline_refs(wait.shown["form"])))


async def close_wait(
    transaction: Session, locked: RunRow, wait: WaitRow, outcome: str, values: JsonObject, by: str | None
) -> None:
    wait.closed_as = outcome
    key = StepKey(tuple(wait.shown["calls"]), wait.shown["node_id"], tuple(wait.shown["rounds"]))
    result = Finished(with_defaults(wait, values) | {ANSWERED_BY: by}, outcome)
    await journal.append(
        transaction, locked.id, Settled(at=datetime.now(UTC), key=key, result=result, answered_by=by)
    )
    await ensure_leg(transaction, locked)


async def pass_deadlines(database: Database, signals: Signals) -> None:
    query = select(WaitRow.id, WaitRow.tenant_id, WaitRow.run_id).where(
        col(WaitRow.closed_as).is_(None), col(WaitRow.deadline) <= datetime.now(UTC)
    )
    async with database.session() as session:
        overdue = (await session.exec(query.order_by(col(WaitRow.deadline)).limit(_BATCH))).all()
    for wait_id, tenant_id, run_id in overdue:
        async with database.transaction() as transaction:
            run = await find_run(transaction, tenant_id, run_id, lock=True)
            if (wait := await transaction.get_one(WaitRow, wait_id)).closed_as is None:
                await close_wait(transaction, run, wait, TIMED_OUT, {}, None)
        signals.journal_grew(run_id)
    if len(overdue) < _BATCH:
        await asyncio.sleep(POLL_SECONDS)
