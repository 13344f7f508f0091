"""What is stored when a run ends or is suspended."""

from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import update

from edgewise.models.steps import RunEvent
from edgewise_core.running.playback import Playback
from edgewise_core.running.results import Ending, Failed, Succeeded
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_executor.engine.conversations import Turn
from edgewise_executor.engine.queue import set_timer
from edgewise_executor.engine.replay import Replay
from edgewise_executor.metrics import RUNS_ENDED
from edgewise_executor.secrets.sealing import UnsealingPlayback, redactor_of
from edgewise_executor.store.firings import as_stored
from edgewise_executor.store.outbox import add_callback
from edgewise_executor.store.records import as_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.waits import WITHDRAWN, WaitRow
from edgewise_platform.database import Session

_TIMER_LAG = timedelta(seconds=2)
"""DBOS looks for due timers, and then at their queue, once a second."""


def final_columns(ending: Ending) -> JsonObject:
    columns: JsonObject = {"finished_at": datetime.now(UTC), "path": ending.path, "is_active": False}
    if ending.fired:
        columns["fired"] = as_stored(ending.fired)
    result = ending.result
    if isinstance(result, Succeeded):
        columns["status"], columns["outcome"], columns["output"] = "succeeded", result.outcome, result.output
    elif result:
        columns["status"], columns["error"] = "failed", asdict(result)
    else:
        columns["status"] = "cancelled"
    return columns


def _next_retry(playback: Playback) -> datetime | None:
    return min((progress.not_before for _, progress in playback.due() if progress.not_before), default=None)


def stopped_columns(playback: Playback) -> JsonObject:
    """For a run that has ended, or is to be suspended."""
    if ending := playback.ending:
        is_redacted = isinstance(playback, UnsealingPlayback)
        columns = final_columns(redactor_of(playback).ending(ending) if is_redacted else ending)
        columns["usage"] = playback.usage
        return columns
    status = "paused" if playback.is_paused else "running" if _next_retry(playback) else "waiting"
    return {"status": status, "path": playback.path, "usage": playback.usage, "is_active": False}


def to_remember(playback: Playback) -> Succeeded | None:
    result = playback.ending and playback.ending.result
    if not (isinstance(result, Succeeded) and result.remembered):
        return None
    redactor = redactor_of(playback)
    writes = [(target, redactor.value(value)) for target, value in result.writes]
    return replace(result, remembered=redactor.outputs(result.remembered), writes=writes)


def ends_plainly(run: RunRow, playback: Playback) -> bool:
    """Whether it has ended, with nothing to remember and nobody to tell."""
    return playback.ending is not None and not (run.callback_url or to_remember(playback))


async def stop(transaction: Session, locked: RunRow, replay: Replay) -> None:
    """Ends the run if its walk has ended, and otherwise suspends it."""
    columns = stopped_columns(playback := replay.playback)
    if (result := to_remember(playback)) and (turn := Turn.of(replay.pinned.program, vars(locked))):
        try:
            await turn.remember(transaction, result)
        except NodeFailure as conflict:
            failed = asdict(Failed(conflict.code, conflict.message))
            columns |= {"status": "failed", "outcome": None, "output": None, "error": failed}
    if not playback.ending and (retry_at := _next_retry(playback)):
        await set_timer(
            transaction,
            retry_at - _TIMER_LAG,
            locked.tenant_id,
            locked.id,
            after_activation=locked.activations,
        )
    await store_state(transaction, locked, columns)


async def store_state(transaction: Session, locked: RunRow, columns: JsonObject) -> None:
    locked.sqlmodel_update(columns | {"executor_id": None})
    if locked.finished_at:
        await transaction.exec(
            update(WaitRow).filter_by(run_id=locked.id, closed_as=None).values(closed_as=WITHDRAWN)
        )
        report_end(transaction, vars(locked))


def report_end(transaction: Session, columns: JsonObject) -> None:
    RUNS_ENDED[columns["status"]].inc()
    if url := columns.get("callback_url"):
        run = as_run(columns)
        event = RunEvent(type="run_finished", run_id=run.id, at=run.finished_at, run=run)
        add_callback(transaction, columns["tenant_id"], url, event)
