"""What happens when a timer that DBOS keeps is due. One that is no longer needed does nothing."""

from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from pydantic import BaseModel

from edgewise_core.nodes.pause import TIMED_OUT
from edgewise_executor.engine.dispatcher import Dispatcher
from edgewise_executor.engine.waits import close_wait, watch_deadline
from edgewise_executor.store.records import find_run
from edgewise_executor.store.signals import Signals
from edgewise_executor.store.waits import WaitRow
from edgewise_platform.database import Database
from edgewise_platform.refusals import NotFound


class Timer(BaseModel):
    tenant_id: UUID
    run_id: UUID
    wait_id: UUID | None = None
    """Its deadline may have come."""
    after_activation: int | None = None
    """This one left a retry to wait for."""


async def fire(database: Database, dispatcher: Dispatcher, signals: Signals, timer: Timer) -> None:
    with suppress(NotFound):  # the run has been deleted
        async with database.transaction() as transaction:
            run = await find_run(transaction, timer.tenant_id, timer.run_id, lock=True)
            wait = await transaction.get(WaitRow, timer.wait_id) if timer.wait_id else None
            if wait and wait.deadline and wait.closed_as is None:
                if wait.deadline > datetime.now(UTC):
                    await watch_deadline(transaction, wait)
                    return
                await close_wait(transaction, wait, TIMED_OUT, {}, None)
            elif run.finished_at or run.activations != timer.after_activation:
                return
            await dispatcher.activate(transaction, run)
        signals.journal_grew(run.id)
