"""What is stored when a run ends, or has nothing to do until a person acts."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

from sqlalchemy import JSON, bindparam, text, update

from edgewise.models.steps import RunEvent
from edgewise_core.running.playback import Playback
from edgewise_core.running.results import Ending, Failed, Succeeded
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_executor.engine.conversations import Turn
from edgewise_executor.engine.replay import Replay
from edgewise_executor.metrics import RUNS_ENDED
from edgewise_executor.secrets.sealing import redactor_of
from edgewise_executor.store.firings import as_stored
from edgewise_executor.store.outbox import add_callback
from edgewise_executor.store.records import as_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.waits import WITHDRAWN, WaitRow
from edgewise_platform.database import Database, Session

_JSON_COLUMNS = ("output", "error", "path", "usage", "fired")
_END = text("""
    WITH ended AS (
        UPDATE executor.runs
        SET status = :status, outcome = :outcome, output = :output, error = :error, path = :path,
            usage = :usage, fired = :fired, finished_at = :finished_at, has_leg = false, wake_at = NULL
        WHERE id = :run_id AND finished_at IS NULL
        RETURNING id
    ), withdrawn AS (
        UPDATE executor.waits SET closed_as = :withdrawn
        WHERE run_id = (SELECT id FROM ended) AND closed_as IS NULL
    )
    SELECT id FROM ended
""").bindparams(
    *(bindparam(name, type_=JSON(none_as_null=True)) for name in _JSON_COLUMNS), withdrawn=WITHDRAWN
)


def final_columns(ending: Ending) -> JsonObject:
    columns: JsonObject = {
        "finished_at": datetime.now(UTC),
        "path": ending.path,
        "fired": as_stored(ending.fired),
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
        return final_columns(redactor_of(playback).ending(playback.ending)) | {"usage": playback.usage}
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


async def end_plainly(database: Database, run: RunRow, playback: Playback) -> None:
    """In one statement. There is no need to look at the journal again: no later entry changes an ending."""
    columns = {"run_id": run.id, "outcome": None, "output": None, "error": None, **resting_columns(playback)}
    async with database.connection() as connection:
        if await connection.scalar(_END, columns):
            RUNS_ENDED[columns["status"]].inc()


async def rest(transaction: Session, locked: RunRow, replay: Replay) -> None:
    columns = resting_columns(replay.playback)
    if (result := to_remember(replay.playback)) and (turn := Turn.of(replay.pinned.program, vars(locked))):
        try:
            await turn.remember(transaction, result)
        except NodeFailure as conflict:
            failed = asdict(Failed(conflict.code, conflict.message))
            columns |= {"status": "failed", "outcome": None, "output": None, "error": failed}
    await store_state(transaction, locked, columns)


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
