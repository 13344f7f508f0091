"""How a request that sets a run going is answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

import asyncpg
from fastapi import Response, status
from pydantic import BaseModel

from edgewise.models.runs import FINAL_STATUSES, Run
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import dump_json
from edgewise_executor.engine.conversations import NotItsTurn
from edgewise_executor.engine.queue import Activation
from edgewise_executor.engine.storing import NewRun, StaleHead
from edgewise_executor.features.parts import Parts
from edgewise_executor.store.records import find_run, open_waits, shown
from edgewise_executor.store.signals import POLL_SECONDS, Topic
from edgewise_platform.database import is_outage
from edgewise_platform.refusals import Conflict, Refusal
from edgewise_platform.web.idempotency import Attempt, Replay

LONGEST_WAIT_SECONDS = 30
_TURN_SECONDS = 20

REPLAYED = {"Idempotent-Replayed": "true"}
UNFINISHED_REPLY: dict[int | str, dict[str, Any]] = {
    202: {"model": Run, "description": "The run has not ended"}
}


class _Receipt(BaseModel):
    """Kept under an idempotency key, so that a repeat gets the run as it is by then."""

    run_id: UUID


class Started(NamedTuple):
    run: JsonObject
    """As the API shows it."""
    is_repeat: bool = False

    def reply(self, body: object = None) -> Response:
        code = status.HTTP_201_CREATED if self.run["status"] in FINAL_STATUSES else status.HTTP_202_ACCEPTED
        headers = REPLAYED if self.is_repeat else None
        return Response(dump_json(body or self.run), code, headers, "application/json")


async def current(executor: Parts, tenant_id: UUID, run_id: UUID, *, wait: bool) -> Run:
    """With `wait`, once it has ended or is suspended."""
    deadline = time.monotonic() + (LONGEST_WAIT_SECONDS if wait else 0)
    return Run.model_validate(await _stopped_by(deadline, executor, tenant_id, run_id))


async def _stopped_by(deadline: float, executor: Parts, tenant_id: UUID, run_id: UUID) -> JsonObject:
    with executor.signals.watching(Topic.STOPPED, run_id) as stopped:
        while True:
            stopped.clear()
            async with executor.database.session() as session:
                row = await find_run(session, tenant_id, run_id)
                if not row.is_under_way or (left := deadline - time.monotonic()) <= 0:
                    return shown(vars(row), (await open_waits(session, [row]))[row.id])
            await _until(stopped, min(left, POLL_SECONDS))


async def _until(signal: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await signal.wait()


async def start_once(
    executor: Parts,
    tenant_id: UUID,
    attempt: Attempt | None,
    prepare: Callable[[], Awaitable[NewRun]],
    *,
    wait: bool,
) -> Started:
    """Stores a new run, unless this is the repeat of a request that did."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    try:
        columns = (await _store_in_turn(executor, prepare, attempt, wait=wait)).columns
    except Replay as twin:
        run_id = _Receipt.model_validate_json(twin.reply).run_id
        return Started(
            await _stopped_by(deadline if wait else 0, executor, tenant_id, run_id), is_repeat=True
        )
    if wait and columns["is_active"]:
        return Started(await _stopped_or_as_it_was(deadline, executor, columns))
    return Started(shown(columns))


async def _store_in_turn(
    executor: Parts, prepare: Callable[[], Awaitable[NewRun]], attempt: Attempt | None, *, wait: bool
) -> NewRun:
    """A caller who waits anyway lets the conversation's run in hand finish first, if it soon does."""
    began = time.monotonic()
    while True:
        try:
            new = await prepare()
            await _store(executor, new, attempt, is_patient=wait and time.monotonic() - began < _TURN_SECONDS)
        except StaleHead:
            executor.launcher.heads.forget(new.columns["tenant_id"], new.columns["workflow_id"])
        except NotItsTurn as ahead:
            if time.monotonic() - began > LONGEST_WAIT_SECONDS:
                detail = "Other runs keep changing this conversation. Try again later."
                raise Conflict("conversation_busy", detail) from None
            if ahead.under_way:
                with executor.signals.watching(Topic.STOPPED, ahead.under_way) as stopped:
                    await _until(stopped, POLL_SECONDS)
        except (Refusal, asyncpg.UniqueViolationError):
            if attempt:  # few requests are repeats, so the twin is looked for only now
                async with executor.database.session() as session:
                    await attempt.replay_if_answered(session)
            raise
        else:
            return new


async def _store(executor: Parts, new: NewRun, attempt: Attempt | None, *, is_patient: bool) -> None:
    if not executor.new_runs.needs_transaction(new):
        key = attempt.row(_Receipt(run_id=new.columns["id"])) if attempt else None
        await executor.new_runs.store_alone(new, key)
        return
    async with executor.database.transaction() as transaction:
        if attempt:
            await attempt.record(transaction, _Receipt(run_id=new.columns["id"]))
        if new.turn:
            await new.turn.begin(transaction, is_patient=is_patient)
        await new.store(executor.new_runs, transaction)
    if new.columns.get("callback_url"):
        executor.signals.has_callbacks.set()


async def _stopped_or_as_it_was(deadline: float, executor: Parts, accepted: JsonObject) -> JsonObject:
    """The run is safe, so an outage must not look like a refusal: the caller would start it again."""
    if driving := executor.dispatcher.tasks.get(Activation(accepted["id"], 1)):
        await asyncio.wait([driving], timeout=deadline - time.monotonic())
        if (
            driving.done()
            and not (driving.cancelled() or driving.exception())
            and (ended := driving.result())
        ):
            return shown(ended)
    try:
        return await _stopped_by(deadline, executor, accepted["tenant_id"], accepted["id"])
    except Exception as error:
        if is_outage(error):
            return shown(accepted)
        raise
