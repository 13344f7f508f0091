"""Opening and closing waits. Both happen under the run's lock, so only one answer or deadline closes one."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import update
from sqlmodel import col

from edgewise.models.runs import Wait
from edgewise.models.steps import RunEvent
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.pause import ANSWERED_BY, Pause
from edgewise_core.running.journal import Settled, Waiting
from edgewise_core.running.results import Effect, StepKey
from edgewise_core.values import JsonObject, as_text, schemas
from edgewise_core.values.wire import as_plain
from edgewise_executor.engine.queue import set_timer
from edgewise_executor.store import journal
from edgewise_executor.store.outbox import add_callback
from edgewise_executor.store.records import find_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.setups import context_of
from edgewise_executor.store.waits import WITHDRAWN, WaitRow
from edgewise_platform.database import Database, Session
from edgewise_platform.ids import new_id

_LONGEST_SECONDS = timedelta(days=36_500).total_seconds()
_LONGEST_TIMER = timedelta(days=1)
"""A timer outlives a wait that is answered, so a distant deadline is approached a day at a time."""


async def open_wait(transaction: Session, run: RunRow, effect: Effect) -> Waiting:
    """Adds the wait and its callbacks. The caller writes the entry, in the same transaction."""
    config, seconds, now = effect.node.config, effect.node.node.timeout_seconds, datetime.now(UTC)
    assert isinstance(config, Pause)  # noqa: S101 - only these wait
    wait = Wait(
        **effect.key._asdict(),
        id=new_id(),
        run_id=run.id,
        workflow_id=run.workflow_id,
        reference=run.reference,
        prompt=as_text(effect.inputs.get("prompt", effect.node.title)),
        details=effect.inputs.get("details"),
        form=config.shown_form,
        outcomes=list(config.answers),
        approvers=config.approvers,
        starters=_starters(run) if config.mode == "approval" and not config.approvers else [],
        since=now,
        deadline=now + timedelta(seconds=min(seconds, _LONGEST_SECONDS)) if seconds else None,
    )
    transaction.add(
        row := WaitRow(
            **wait.model_dump(include={"id", "run_id", "workflow_id", "approvers", "starters", "deadline"}),
            tenant_id=run.tenant_id,
            shown=as_plain(wait),
        )
    )
    await watch_deadline(transaction, row)
    for url in filter(None, {run.callback_url, config.notify_url}):
        add_callback(
            transaction, run.tenant_id, url, RunEvent(type="waiting", run_id=run.id, at=now, wait=wait)
        )
    return Waiting(at=now, key=effect.key, wait_id=wait.id)


def _starters(run: RunRow) -> list[str]:
    """A retry keeps the first run's context. A key with no user relays what people ask and answer."""
    names = {run.started_by, context_of(vars(run))["user"]}
    return sorted(name for name in names if not name.startswith(("key:", "trigger:")))


async def watch_deadline(transaction: Session, wait: WaitRow) -> None:
    if wait.deadline:
        at = min(wait.deadline, datetime.now(UTC) + _LONGEST_TIMER)
        await set_timer(transaction, at, wait.tenant_id, wait.run_id, wait_id=wait.id)


def with_defaults(wait: WaitRow, values: JsonObject) -> JsonObject:
    return schemas.with_defaults(values, schemas.defaults(schemas.inline_refs(wait.shown["form"])))


async def close_wait(
    transaction: Session, wait: WaitRow, outcome: str, values: JsonObject, by: str | None
) -> None:
    """The caller activates the run, in the same transaction."""
    wait.closed_as = outcome
    key = StepKey(tuple(wait.shown["calls"]), wait.shown["node_id"], tuple(wait.shown["rounds"]))
    result = Finished(with_defaults(wait, values) | {ANSWERED_BY: by}, outcome)
    await journal.append(
        transaction, wait.run_id, Settled(at=datetime.now(UTC), key=key, result=result, answered_by=by)
    )


async def withdraw(database: Database, run: RunRow, wait_ids: Collection[UUID]) -> None:
    still_open = update(WaitRow).where(col(WaitRow.id).in_(wait_ids), col(WaitRow.closed_as).is_(None))
    async with database.transaction() as transaction:
        await find_run(transaction, run.tenant_id, run.id, lock=True)
        await transaction.exec(still_open.values(closed_as=WITHDRAWN))
