"""Erases runs. What stays is that each existed, its version and its outcome."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query
from sqlalchemy import ColumnElement, Text, cast, delete, func, or_, update
from sqlmodel import col, select

from edgewise.models.common import Label
from edgewise.models.runs import Erasure
from edgewise_core.running.journal import Claimed
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import SEPARATOR
from edgewise_core.values.wire import as_plain, dump_text
from edgewise_executor.engine.conversations import Key
from edgewise_executor.features.backtests.tables import BacktestRow, DataRow
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.triggers.tables import TriggerRow
from edgewise_executor.store import journal
from edgewise_executor.store.conversations import ConversationRow
from edgewise_executor.store.files.store import files_in
from edgewise_executor.store.files.tables import FileReferenceRow, FileRow
from edgewise_executor.store.records import ERASED, find_run
from edgewise_executor.store.runs import JournalRow, RunRow, is_among
from edgewise_executor.store.schema import METADATA
from edgewise_executor.store.signals import POLL_SECONDS
from edgewise_platform.database import Session
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Admin
from edgewise_platform.web.routing import router

routes = router("runs")

WithLaterRuns = Annotated[
    bool, Query(description="Erase too the runs that began with what these left in a conversation")
]

_MOST_NAMED = 100
_BLANK: JsonObject = {
    **dict.fromkeys(("reference", "conversation_id", "key_id", "callback_url", "retry_of", "executor_id")),
    **dict.fromkeys(("output", "error", "fired", "rollout", "verdict")),
    **{name: {} for name in ("inputs", "setup", "usage")},
    "path": [],
    "started_by": ERASED,
    "is_active": False,
}


@routes.delete("/runs/{run_id}")
async def erase_run(
    caller: Admin, run_id: str, executor: Executor, *, with_later_runs: WithLaterRuns = False
) -> Erasure:
    """With its retries, its files and its conversation's state. One that has not ended is cancelled."""
    async with executor.database.session() as session:
        run = await find_run(session, caller.tenant_id, run_id)
    return await erase(executor, caller.tenant_id, col(RunRow.id) == run.id, with_later_runs=with_later_runs)


@routes.delete("/runs")
async def erase_runs(
    caller: Admin,
    reference: Label,
    executor: Executor,
    *,
    workflow_id: Label | None = None,
    with_later_runs: WithLaterRuns = False,
) -> Erasure:
    """All that have the reference: in one workflow, or by default in any.

    Backtests of data sets that have a row with it are deleted too, and the files of its expired runs.
    """
    holding = select(DataRow.number).filter_by(backtest_id=BacktestRow.id, reference=reference).exists()
    data_sets = delete(BacktestRow).filter_by(tenant_id=caller.tenant_id).where(holding)
    wanted, left = col(RunRow.reference) == reference, col(FileReferenceRow.reference) == reference
    if workflow_id:
        async with executor.database.session() as session:
            await executor.versions.head(session, caller.tenant_id, workflow_id)
        wanted &= func.split_part(RunRow.workflow_id, SEPARATOR, 1) == workflow_id
        left &= func.split_part(FileReferenceRow.workflow_id, SEPARATOR, 1) == workflow_id
        data_sets = data_sets.filter_by(workflow_id=workflow_id)
    erasure = await erase(executor, caller.tenant_id, wanted, with_later_runs=with_later_runs)
    async with executor.database.transaction() as transaction:
        erasure.files += await delete_files_left(transaction, caller.tenant_id, left)
        erasure.backtests = (await transaction.exec(data_sets)).rowcount
    return erasure


async def erase(
    executor: Parts, tenant_id: UUID, wanted: ColumnElement[bool], *, with_later_runs: bool
) -> Erasure:
    async with executor.database.transaction() as transaction:
        run_ids = await _lock_with_retries(transaction, tenant_id, wanted)
        conversations = await _lock_conversations(transaction, tenant_id, run_ids)
        if later := await _later_runs(transaction, conversations) - run_ids:
            if not with_later_runs:
                detail = (
                    f"Later runs of the conversation began with a copy of its state: {len(later):,} in all. "
                    "Nothing was erased. Pass with_later_runs to erase those too."
                )
                raise Conflict(
                    "remembered_by_later_runs", detail, run_ids=list(map(str, sorted(later)[:_MOST_NAMED]))
                )
            run_ids |= await _lock_with_retries(transaction, tenant_id, is_among(RunRow.id, later))
        files = await _delete_files(transaction, tenant_id, run_ids)
        for key in conversations:
            await transaction.exec(delete(ConversationRow).filter_by(**key._asdict()))
        stopped = await _blank(transaction, run_ids)
    for run_id in stopped:
        executor.signals.journal_grew(run_id)
        executor.signals.stopped(run_id)
        executor.suspended.take(run_id)
    if any(stopped.values()):  # a model's text goes on arriving until its driver has heard
        await asyncio.sleep(POLL_SECONDS)
    if run_ids:
        await executor.tokens.forget(run_ids)
    return Erasure(run_ids=sorted(run_ids), files=files, conversations=len(conversations))


async def _lock_with_retries(transaction: Session, tenant_id: UUID, wanted: ColumnElement[bool]) -> set[UUID]:
    """A retry has the inputs and the results of the run that it retries."""
    found: set[UUID] = set()
    query = select(RunRow.id, RunRow.retry_of).filter_by(tenant_id=tenant_id).order_by(col(RunRow.id))
    while rows := [
        row for row in await transaction.exec(query.where(wanted).with_for_update()) if row[0] not in found
    ]:
        found.update(new := [run_id for run_id, _ in rows])
        earlier = [retry_of for _, retry_of in rows if retry_of]
        wanted = or_(is_among(RunRow.retry_of, new), is_among(RunRow.id, earlier))
    return found


async def _lock_conversations(
    transaction: Session, tenant_id: UUID, run_ids: Collection[UUID]
) -> dict[Key, UUID]:
    """Those that the runs have written to, each with the first run that did."""
    query = select(RunRow.workflow_id, RunRow.conversation_id, RunRow.id).filter_by(status="succeeded")
    rows = await transaction.exec(query.where(is_among(RunRow.id, run_ids)).order_by(col(RunRow.id).desc()))
    firsts = {Key(tenant_id, workflow_id, name): run_id for workflow_id, name, run_id in rows if name}
    for key in sorted(firsts):
        await key.lock(transaction)
    return firsts


async def _later_runs(transaction: Session, conversations: dict[Key, UUID]) -> set[UUID]:
    """Looks in their setups, since a dry run is given the state too, and has its conversation only there."""
    later: set[UUID] = set()
    for (tenant_id, workflow_id, name), first in conversations.items():
        query = select(RunRow.id, RunRow.setup).filter_by(tenant_id=tenant_id, workflow_id=workflow_id)
        query = query.where(RunRow.id > first, _mentions(RunRow.setup, dump_text(name)))
        async for run_id, setup in await transaction.stream(query):
            if setup.get("remembered") and setup["context"]["conversation_id"] == name:
                later.add(run_id)
    return later


def _mentions(column: object, text: str) -> ColumnElement[bool]:
    return func.strpos(cast(column, Text), text) > 0


async def files_given(transaction: Session, run_ids: Collection[UUID]) -> dict[UUID, set[UUID]]:
    """By what may be a file's id, the runs that have it in their inputs or in an answer."""
    given: dict[UUID, set[UUID]] = defaultdict(set)
    for query in (
        select(RunRow.id, cast(RunRow.inputs, Text)).where(is_among(RunRow.id, run_ids)),
        select(JournalRow.run_id, cast(JournalRow.entry, Text)).where(
            is_among(JournalRow.run_id, run_ids), _mentions(JournalRow.entry, '"answered_by"')
        ),
    ):
        async for run_id, text in await transaction.stream(query):
            for file_id in files_in(text):
                given[file_id].add(run_id)
    return given


async def delete_files_left(transaction: Session, tenant_id: UUID, wanted: ColumnElement[bool]) -> int:
    """Those of runs that retention has deleted. An upload stays while anything else has it."""
    forget = delete(FileReferenceRow).filter_by(tenant_id=tenant_id).where(wanted)
    left = set((await transaction.exec(forget.returning(col(FileReferenceRow.file_id)))).scalars())
    others = select(FileReferenceRow.file_id).filter_by(tenant_id=tenant_id, file_id=FileRow.file_id)
    files = select(FileRow.file_id, FileRow.run_id).filter_by(tenant_id=tenant_id)
    files = files.where(is_among(FileRow.file_id, left), ~others.exists())
    unshared = [
        file_id
        for file_id, maker in (await transaction.exec(files)).all()
        if maker or not await _is_shared(transaction, tenant_id, file_id, ())
    ]
    theirs = delete(FileRow).filter_by(tenant_id=tenant_id).where(is_among(FileRow.file_id, unshared))
    return (await transaction.exec(theirs)).rowcount


async def _delete_files(transaction: Session, tenant_id: UUID, run_ids: Collection[UUID]) -> int:
    """Those that the runs made, and those that were uploaded for them and for nothing else."""
    given = await files_given(transaction, run_ids)
    uploads = select(FileRow.file_id).filter_by(tenant_id=tenant_id, run_id=None)
    unshared = [
        file_id
        for file_id in (await transaction.exec(uploads.where(is_among(FileRow.file_id, given)))).all()
        if not await _is_shared(transaction, tenant_id, file_id, run_ids)
    ]
    theirs = or_(is_among(FileRow.run_id, run_ids), is_among(FileRow.file_id, unshared))
    return (await transaction.exec(delete(FileRow).filter_by(tenant_id=tenant_id).where(theirs))).rowcount


async def _is_shared(transaction: Session, tenant_id: UUID, file_id: UUID, run_ids: Collection[UUID]) -> bool:
    """Ids rise with time, so only a run with a higher one can have been given the file."""
    runs = select(RunRow.id).filter_by(tenant_id=tenant_id)
    runs = runs.where(
        RunRow.id > file_id, ~is_among(RunRow.id, run_ids), _mentions(RunRow.inputs, str(file_id))
    )
    triggers = (
        select(TriggerRow.id).filter_by(tenant_id=tenant_id).where(_mentions(TriggerRow.inputs, str(file_id)))
    )
    return (await transaction.exec(select(or_(runs.exists(), triggers.exists())))).one()


async def _blank(transaction: Session, run_ids: Collection[UUID]) -> dict[UUID, bool]:
    """Returns those that had not ended, with whether each was being driven."""
    now, theirs = datetime.now(UTC), is_among(RunRow.id, run_ids)
    cancel = (
        update(RunRow)
        .where(theirs, col(RunRow.finished_at).is_(None))
        .values(status="cancelled", finished_at=now)
    )
    stopped = {
        row.id: row.is_active
        for row in await transaction.exec(cancel.returning(col(RunRow.id), col(RunRow.is_active)))
    }
    # The entries keep their places, so that a driver who is still at work collides with one and lets go.
    claim = Claimed(at=now, driver=new_id())
    for run_id in stopped:
        await journal.append(transaction, run_id, claim)
    await transaction.exec(
        update(JournalRow).where(is_among(JournalRow.run_id, run_ids)).values(entry=as_plain(claim))
    )
    for table in METADATA.tables.values():
        for key in table.foreign_keys:
            if key.column.table.name == RunRow.__tablename__ and table.name != JournalRow.__tablename__:
                await transaction.exec(delete(table).where(is_among(key.parent, run_ids)))
    await transaction.exec(
        update(RunRow).where(theirs, col(RunRow.erased_at).is_(None)).values(**_BLANK, erased_at=now)
    )
    return stopped
