"""A retry is a new run whose journal begins with what the first one had finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from fastapi import Response
from sqlmodel import select

from edgewise.models.runs import Proceed, Run
from edgewise_core.canvas import ERROR
from edgewise_core.running.journal import Entry, PartDone, Settled
from edgewise_core.running.playback import Playback
from edgewise_core.running.results import Failed
from edgewise_core.values.lines import main_of
from edgewise_executor.engine.conversations import CONFLICT
from edgewise_executor.engine.launcher import QUEUED, identity, version_to_run
from edgewise_executor.engine.replay import Replay
from edgewise_executor.engine.storing import NewRun, NewRuns
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.runs.replying import UNFINISHED_REPLY, start_once
from edgewise_executor.store import journal
from edgewise_executor.store.records import find_run, refuse_if_erased
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.setups import context_of
from edgewise_platform.database import Session
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Conflict
from edgewise_platform.slicing import in_slices
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Caller, Runner
from edgewise_platform.web.idempotency import Repeatable
from edgewise_platform.web.routing import router

routes = router("runs")

_KEPT_COLUMNS = (
    "workflow_id",
    "version",
    "pins",
    "reference",
    "conversation_id",
    "inputs",
    "is_dry",
    "callback_url",
)


@dataclass(slots=True)
class _Retry(NewRun):
    reused: Sequence[Entry] = ()

    async def store(self, new_runs: NewRuns, transaction: Session) -> None:
        # A second retry would not know what the first has done, and would do it again.
        first = await find_run(transaction, self.columns["tenant_id"], self.columns["retry_of"], lock=True)
        refuse_if_erased(first)
        if earlier := (await transaction.exec(select(RunRow.id).where(RunRow.retry_of == first.id))).first():
            raise Conflict(
                "already_retried", f"The run has been retried as {earlier}.", retried_as=str(earlier)
            )
        await NewRun.store(self, new_runs, transaction)
        await journal.write(transaction, journal.Addition(self.columns["id"], 0, self.reused))


@routes.post("/runs/{run_id}/retry", status_code=201, response_model=Run, responses=UNFINISHED_REPLY)
async def retry_run(
    caller: Runner, attempt: Repeatable, run_id: str, body: Proceed, executor: Executor, screen: Screened
) -> Response:
    """Starts a new run from where a failed or cancelled one stopped. No finished effect is done again."""
    prepare = partial(_prepare, executor, caller, run_id)
    started = await start_once(executor, caller.tenant_id, attempt, prepare, wait=body.wait)
    reply = started.reply(await screen.run(Run.model_validate(started.run)))
    reply.headers.update(screen.headers)
    return reply


async def _prepare(executor: Parts, caller: Caller, run_id: str) -> NewRun:
    async with executor.database.session() as session:
        first = await find_run(session, caller.tenant_id, run_id)
        refuse_if_erased(first)
        if first.status not in ("failed", "cancelled"):
            raise Conflict(
                "not_retryable", f"Only a failed or cancelled run can be retried, not one {first.status}."
            )
        if first.error and first.error["code"] == CONFLICT:
            detail = (
                "A retry would meet the same conflict, as its conversation has moved on. Start a new run."
            )
            raise Conflict("not_retryable", detail)
        head = await executor.versions.head(session, caller.tenant_id, main_of(first.workflow_id))
        if head.workflow_id != first.workflow_id:  # on a branch, which may be gone
            head = Head(first.workflow_id, first.version, None, None, head.archived_at)
        version_to_run(head, first.version, caller)
        pinned = await executor.programs.of_run(session, first)
        entries: list[Entry] = []
        while batch := await journal.read(session, first.id, len(entries)):
            entries += batch
    replay = await Replay.begin(first, pinned, executor.cipher)
    now = datetime.now(UTC)
    finished = await in_slices(lambda: _finished_work(replay.playback, entries))
    columns = {
        "id": new_id(),
        "started_at": now,
        **identity(caller),
        **{name: getattr(first, name) for name in _KEPT_COLUMNS},
        # The context stays, so that each call has the inputs and the idempotency key that it had.
        "setup": first.setup | {"starts_paused": False, "context": context_of(vars(first))},
        "retry_of": first.id,
        **QUEUED,
    }
    return _Retry(
        columns,
        reused=[work.model_copy(update={"at": now, "usage": {}, "is_reused": True}) for work in finished],
    )


def _finished_work(playback: Playback, entries: list[Entry]) -> list[PartDone | Settled]:
    """A failure that the run got past is kept, as what followed depends on it."""
    kept: list[PartDone | Settled] = []
    for entry in entries:
        effect = playback.pending.get(entry.key) if isinstance(entry, Settled) else None
        playback.apply(entry)
        if isinstance(entry, PartDone):
            kept.append(entry)
        elif isinstance(entry, Settled):
            result = entry.result
            if isinstance(result, Failed):
                is_setback = not (effect and effect.flow.handles(effect.node.id, ERROR))
            else:
                is_setback = bool(effect and effect.flow.is_veto(effect.node.id, result.outcome))
            if not (is_setback and playback.ending):
                kept.append(entry)
    return kept
