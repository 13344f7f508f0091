"""Pausing, stepping, resuming and cancelling."""

from datetime import UTC, datetime
from typing import Literal

from edgewise.models.runs import Proceed, Run
from edgewise_core.running.journal import Command
from edgewise_executor.engine.ending import stop
from edgewise_executor.engine.replay import Replay
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.runs.replying import current
from edgewise_executor.store import journal
from edgewise_executor.store.records import as_run, find_run, refuse_if_finished
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Caller, Runner
from edgewise_platform.web.routing import router

routes = router("runs")


async def _command(
    transaction: Session,
    run: RunRow,
    caller: Caller,
    kind: Literal["paused", "resumed", "stepped", "cancelled"],
) -> None:
    await journal.append(transaction, run.id, Command(at=datetime.now(UTC), kind=kind, by=caller.user))


@routes.post("/runs/{run_id}/pause")
async def pause_run(caller: Runner, run_id: str, executor: Executor, screen: Screened) -> Run:
    """Nothing new starts. Calls in flight finish, answers are taken, and deadlines still pass."""
    async with executor.database.transaction() as transaction:
        run = await find_run(transaction, caller.tenant_id, run_id, lock=True)
        refuse_if_finished(run)
        if run.status != "paused":
            await _command(transaction, run, caller, "paused")
            run.status = "paused"
    executor.signals.journal_grew(run.id)
    return await screen.run(await current(executor, caller.tenant_id, run.id, wait=False))


@routes.post("/runs/{run_id}/resume")
async def resume_run(caller: Runner, run_id: str, executor: Executor, screen: Screened) -> Run:
    async with executor.database.transaction() as transaction:
        run = await find_run(transaction, caller.tenant_id, run_id, lock=True)
        refuse_if_finished(run)
        if run.status == "paused":
            await _command(transaction, run, caller, "resumed")
            run.status = "running"
            await executor.dispatcher.activate(transaction, run)
    executor.signals.journal_grew(run.id)
    return await screen.run(await current(executor, caller.tenant_id, run.id, wait=False))


@routes.post("/runs/{run_id}/step")
async def step_run(caller: Runner, run_id: str, body: Proceed, executor: Executor, screen: Screened) -> Run:
    """Lets a paused run start one more node."""
    async with executor.database.transaction() as transaction:
        run = await find_run(transaction, caller.tenant_id, run_id, lock=True)
        refuse_if_finished(run)
        if run.status != "paused":
            raise Conflict("not_paused", f"Only a paused run can step, and this one is {run.status}.")
        await _command(transaction, run, caller, "stepped")
        await executor.dispatcher.activate(transaction, run)
    executor.signals.journal_grew(run.id)
    return await screen.run(await current(executor, caller.tenant_id, run.id, wait=body.wait))


@routes.post("/runs/{run_id}/cancel")
async def cancel_run(caller: Runner, run_id: str, executor: Executor, screen: Screened) -> Run:
    """Interrupts the calls in flight, and withdraws the waits."""
    async with executor.database.session() as session:
        run = await find_run(session, caller.tenant_id, run_id)
        if run.status == "cancelled":
            return await screen.run(as_run(vars(run)))
        refuse_if_finished(run)
        pinned = await executor.programs.of_run(session, run)
    replay = executor.suspended.take(run.id) or await Replay.begin(run, pinned, executor.cipher)
    await replay.catch_up(executor.database)
    async with executor.database.transaction() as transaction:
        run = await find_run(transaction, caller.tenant_id, run_id, lock=True)
        if not run.finished_at:
            await _command(transaction, run, caller, "cancelled")
            while entries := await journal.read(transaction, run.id, replay.playback.length):
                await replay.apply(entries)
            await stop(transaction, run, replay)
    executor.signals.journal_grew(run.id)
    executor.signals.stopped(run.id)
    executor.signals.has_callbacks.set()
    if run.status != "cancelled":  # its last result came first
        refuse_if_finished(run)
    return await screen.run(await current(executor, caller.tenant_id, run.id, wait=False))
