"""Fires each schedule once when it is due, however many executors look."""

import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import structlog
from cronsim import CronSim
from sqlalchemy import update
from sqlmodel import col, select

from edgewise.models.runs import RunRequest
from edgewise_executor.parts import Parts
from edgewise_executor.runs.launcher import Cause
from edgewise_executor.runs.storing import NewRun
from edgewise_executor.signals import POLL_SECONDS
from edgewise_executor.triggers.tables import TriggerRow
from edgewise_platform.database import is_outage, searchable
from edgewise_platform.refusals import Refusal
from edgewise_platform.web.callers import Caller

log = structlog.get_logger()

_BATCH = 100
_FIELDS = 5
_SECONDS = frozenset(map(str, range(60)))


def next_time(cron: str, time_zone: str, after: datetime) -> datetime | None:
    """As Debian's cron has it: a fixed time that a clock change skips or repeats is due once."""
    second, *fields = cron.split() or [""]
    # CronSim has that rule only for five fields.
    offset = timedelta(seconds=int(second)) if len(fields) == _FIELDS and second in _SECONDS else None
    start = (after - (offset or timedelta())).astimezone(ZoneInfo(time_zone))
    times = CronSim(cron if offset is None else " ".join(fields), start)
    # In the second pass of a repeated hour, it offers the times of the first pass too.
    in_utc = (each.astimezone(UTC) + (offset or timedelta()) for each in times)
    return next((due for due in in_utc if due > after), None)


def caller_for(trigger: TriggerRow) -> Caller:
    """An editor made it, so it may run the latest version while none is published."""
    return Caller(tenant_id=trigger.tenant_id, user=f"trigger:{trigger.id}", role="editor")


async def fire_due_schedules(executor: Parts) -> None:
    next_run_at = col(TriggerRow.next_run_at)
    query = select(TriggerRow).where(next_run_at <= datetime.now(UTC)).order_by(next_run_at).limit(_BATCH)
    async with executor.database.session() as session:
        due = (await session.exec(query)).all()
    for trigger in due:
        await _fire(executor, trigger)
    if len(due) < _BATCH:
        await asyncio.sleep(POLL_SECONDS / 2)


async def _fire(executor: Parts, trigger: TriggerRow) -> None:
    """Times that were missed while nothing was running make one run between them."""
    run, error = await _prepare(executor, trigger)
    upcoming = next_time(trigger.cron or "", trigger.time_zone or "UTC", datetime.now(UTC))
    move_on = (
        update(TriggerRow)
        .filter_by(id=trigger.id, next_run_at=trigger.next_run_at)
        .values(next_run_at=upcoming, last_error=error)
    )
    async with executor.database.transaction() as transaction:
        if (await transaction.exec(move_on)).rowcount and run:
            await run.store(transaction)
    executor.signals.work_added()


async def _prepare(executor: Parts, trigger: TriggerRow) -> tuple[NewRun | None, str | None]:
    request = RunRequest(inputs=trigger.inputs, callback_url=trigger.callback_url)
    cause = Cause("schedule", trigger.next_run_at)
    try:
        return await executor.launcher.prepare(caller_for(trigger), trigger.workflow_id, request, cause), None
    except Refusal as refusal:
        return None, searchable(refusal.detail)
    except Exception as error:  # one schedule must not hold up the others
        if is_outage(error):
            raise
        log.exception("schedule_failed", trigger_id=str(trigger.id))
        return None, "Edgewise failed to start the run. The server's log has the cause."
