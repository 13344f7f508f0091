"""What is stored when a run ends, or has nothing to do until a person acts."""

from dataclasses import asdict
from datetime import UTC, datetime

from sqlalchemy import update

from edgewise.models.steps import RunEvent
from edgewise_core.running.playback import Playback
from edgewise_core.running.results import Ending, Failed, Succeeded
from edgewise_core.values import JsonObject
from edgewise_executor.callbacks.outbox import add_callback
from edgewise_executor.conversations.memory import remember
from edgewise_executor.metrics import RUNS_ENDED
from edgewise_executor.runs.records import as_run
from edgewise_executor.runs.tables import RunRow
from edgewise_executor.waits.tables import WITHDRAWN, WaitRow
from edgewise_platform.database import Session


def final_columns(ending: Ending) -> JsonObject:
    columns: JsonObject = {
        "finished_at": datetime.now(UTC),
        "path": ending.path,
        "has_leg": False,
        "wake_at": None,
    }
    match ending.result:
        case Succeeded(outcome, output):
            return columns | {"status": "succeeded", "outcome": outcome, "output": output}
        case Failed() as failed:
            return columns | {"status": "failed", "error": asdict(failed)}
    return columns | {"status": "cancelled"}


def resting_columns(playback: Playback) -> JsonObject:
    if playback.ending:
        return final_columns(playback.ending) | {"usage": playback.usage}
    wake_at = min(
        (progress.not_before for _, progress in playback.due() if progress.not_before), default=None
    )
    status = "paused" if playback.is_paused else "running" if wake_at else "waiting"
    return {
        "status": status,
        "path": playback.path,
        "usage": playback.usage,
        "has_leg": False,
        "wake_at": wake_at,
    }


def remembered_by(playback: Playback) -> JsonObject:
    result = playback.ending and playback.ending.result
    return result.remembered if isinstance(result, Succeeded) else {}


async def rest(transaction: Session, locked: RunRow, playback: Playback) -> None:
    await store_state(transaction, locked, resting_columns(playback))
    await remember(transaction, vars(locked), remembered_by(playback))


async def store_state(transaction: Session, locked: RunRow, columns: JsonObject) -> None:
    locked.sqlmodel_update(columns)
    if locked.finished_at:
        await transaction.exec(
            update(WaitRow).filter_by(run_id=locked.id, closed_as=None).values(closed_as=WITHDRAWN)
        )
        report_end(transaction, vars(locked))


def report_end(transaction: Session, columns: JsonObject) -> None:
    RUNS_ENDED[columns["status"]].inc()
    if url := columns["callback_url"]:
        run = as_run(columns)
        event = RunEvent(type="run_finished", run_id=run.id, at=run.finished_at, run=run)
        add_callback(transaction, columns["tenant_id"], url, event)
