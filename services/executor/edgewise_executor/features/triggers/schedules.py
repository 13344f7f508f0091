"""Fires each schedule once when it is due, however many executors look."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import structlog
from cronsim import CronSim
from sqlalchemy import update
from sqlmodel import col, select

from edgewise.models.runs import RunRequest
from edgewise.models.triggers import MissedTimes
from edgewise_core.values import JsonObject
from edgewise_executor.engine.launcher import Cause
from edgewise_executor.engine.storing import NewRun
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.triggers.tables import TriggerRow
from edgewise_executor.store.signals import POLL_SECONDS
from edgewise_platform.database import is_outage, searchable
from edgewise_platform.refusals import Refusal
from edgewise_platform.web.callers import Caller

log = structlog.get_logger()

_BATCH = 100
_MOST_TIMES_AT_ONCE = 50_000
_KEPT_STRETCHES = 100
_OVERTAKEN = "Edgewise was stopped or busy until a later time was due."
_FIELDS = 5
_SECONDS = frozenset(map(str, range(60)))
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def next_time(cron: str, time_zone: str, after: datetime) -> datetime | None:
    return next(_times_after(cron, time_zone, after), None)


def _times_after(cron: str, time_zone: str, after: datetime) -> Iterator[datetime]:
    """As Debian's cron has it: a fixed time that a clock change skips or repeats is due once."""
    cron = _NICKNAMES.get(cron.strip().lower(), cron)
    second, *fields = cron.split() or [""]
    # CronSim has that rule only for five fields.
    offset = timedelta(seconds=int(second)) if len(fields) == _FIELDS and second in _SECONDS else None
    start = (after - (offset or timedelta())).astimezone(ZoneInfo(time_zone))
    times = CronSim(cron if offset is None else " ".join(fields), start)
    # In the second pass of a repeated hour, it offers the times of the first pass too.
    in_utc = (each.astimezone(UTC) + (offset or timedelta()) for each in times)
    return (due for due in in_utc if due > after)


def caller_for(trigger: TriggerRow) -> Caller:
    """An editor made it, so it may run the latest version while none is published."""
    return Caller(tenant_id=trigger.tenant_id, user=f"trigger:{trigger.id}", role="editor")


async def fire_due_schedules(executor: Parts) -> None:
    next_run_at = col(TriggerRow.next_run_at)
    query = select(TriggerRow).where(next_run_at <= datetime.now(UTC)).order_by(next_run_at).limit(_BATCH)
    async with executor.database.session() as session:
        due = (await session.exec(query)).all()
    for trigger in due:
        assert trigger.next_run_at  # noqa: S101 - it is due
        await _fire(executor, trigger, trigger.next_run_at)
    if len(due) < _BATCH:
        await asyncio.sleep(POLL_SECONDS / 2)


async def _fire(executor: Parts, trigger: TriggerRow, first: datetime) -> None:
    """Of several times that are due, as after a stop, the latest gets a run. The others are recorded."""
    due, upcoming = await asyncio.to_thread(_due_times, trigger, first, now := datetime.now(UTC))
    run = error = None
    if upcoming and upcoming <= now:
        missed = [_stretch(due, _OVERTAKEN)]
    else:
        run, error = await _prepare(executor, trigger, due[-1])
        missed = [_stretch(due[:-1], _OVERTAKEN)] if due[:-1] else []
        missed += [_stretch(due[-1:], error)] if error else []
    move_on = (
        update(TriggerRow)
        .filter_by(id=trigger.id, next_run_at=first)
        .values(
            next_run_at=upcoming,
            last_error=error,
            missed=_recorded(trigger, missed),
            missed_count=trigger.missed_count + sum(each.count for each in missed),
        )
    )
    async with executor.database.transaction() as transaction:
        if (await transaction.exec(move_on)).rowcount and run:
            await run.store(executor.new_runs, transaction)
    executor.signals.has_callbacks.set()


def _due_times(trigger: TriggerRow, first: datetime, now: datetime) -> tuple[list[datetime], datetime | None]:
    """With the time after them, which is due as well if there are too many to take at once."""
    due = [first]
    for time in _times_after(trigger.cron or "", trigger.time_zone or "UTC", first):
        if time > now or len(due) == _MOST_TIMES_AT_ONCE:
            return due, time
        due.append(time)
    return due, None


def _stretch(times: list[datetime], reason: str) -> MissedTimes:
    return MissedTimes(first=times[0], last=times[-1], count=len(times), reason=reason)


def _recorded(trigger: TriggerRow, missed: list[MissedTimes]) -> list[JsonObject]:
    """A stretch that goes on from the last one, for the same reason, lengthens it."""
    record = [MissedTimes.model_validate(each) for each in trigger.missed]
    for new in missed:
        old = record[-1] if record and record[-1].reason == new.reason else None
        if old and next_time(trigger.cron or "", trigger.time_zone or "UTC", old.last) == new.first:
            old.last, old.count = new.last, old.count + new.count
        else:
            record.append(new)
    return [each.model_dump(mode="json") for each in record[-_KEPT_STRETCHES:]]


async def _prepare(
    executor: Parts, trigger: TriggerRow, due_at: datetime
) -> tuple[NewRun | None, str | None]:
    request = RunRequest(inputs=trigger.inputs, callback_url=trigger.callback_url)
    cause = Cause("schedule", due_at)
    executor.launcher.heads.forget(trigger.tenant_id, trigger.workflow_id)  # so the run cannot be stale
    try:
        return await executor.launcher.prepare(caller_for(trigger), trigger.workflow_id, request, cause), None
    except Refusal as refusal:
        return None, searchable(refusal.detail)
    except Exception as error:  # one schedule must not hold up the others
        if is_outage(error):
            raise
        log.exception("schedule_failed", trigger_id=str(trigger.id))
        return None, "Edgewise failed to start the run. The server's log has the cause."
