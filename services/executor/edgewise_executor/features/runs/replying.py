"""How a request that sets a run going is answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from fastapi import Response, status
from pydantic import BaseModel

from edgewise.models.runs import Run
from edgewise_executor.engine.conversations import NotItsTurn
from edgewise_executor.engine.storing import NewRun
from edgewise_executor.features.parts import Parts
from edgewise_executor.store.records import as_run, find_run, with_waits
from edgewise_executor.store.signals import POLL_SECONDS, Topic
from edgewise_platform.database import is_outage
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.idempotency import Attempt, Replay

_LONGEST_WAIT_SECONDS = 30
_TURN_SECONDS = 20

UNFINISHED_REPLY: dict[int | str, dict[str, Any]] = {
    202: {"model": Run, "description": "The run has not ended"}
}


class _Receipt(BaseModel):
    """Kept under an idempotency key, so that a repeat gets the run as it is by then."""

    run_id: UUID


async def current(executor: Parts, tenant_id: UUID, run_id: UUID, *, wait: bool) -> Run:
    """With `wait`, once it has come to rest."""
    deadline = time.monotonic() + (_LONGEST_WAIT_SECONDS if wait else 0)
    return await _rested_by(deadline, executor, tenant_id, run_id)


async def _rested_by(deadline: float, executor: Parts, tenant_id: UUID, run_id: UUID) -> Run:
    with executor.signals.watching(Topic.RESTED, run_id) as rested:
        while True:
            rested.clear()
            async with executor.database.session() as session:
                row = await find_run(session, tenant_id, run_id)
                if not (row.has_leg or row.status == "running") or (left := deadline - time.monotonic()) <= 0:
                    return (await with_waits(session, [row]))[0]
            await _until(rested, min(left, POLL_SECONDS))


async def _until(signal: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await signal.wait()


async def start_once(
    executor: Parts,
    tenant_id: UUID,
    attempt: Attempt | None,
    prepare: Callable[[], Awaitable[NewRun]],
    response: Response,
    *,
    wait: bool,
) -> Run:
    """Stores a new run, unless this is the repeat of a request that did."""
    database, deadline = executor.database, time.monotonic() + _LONGEST_WAIT_SECONDS
    try:
        if attempt:
            async with database.session() as session:
                await attempt.replay_if_answered(session)
        new = await _store_in_turn(executor, prepare, attempt, wait=wait)
    except Replay as twin:
        response.headers["Idempotent-Replayed"] = "true"
        run = await current(executor, tenant_id, _Receipt.model_validate_json(twin.reply).run_id, wait=wait)
    else:
        run = as_run(new.columns)
        if wait and new.columns["has_leg"]:
            run = await _rested_or_as_it_was(deadline, executor, tenant_id, run)
    if not run.is_final:
        response.status_code = status.HTTP_202_ACCEPTED
    return run


async def _store_in_turn(
    executor: Parts, prepare: Callable[[], Awaitable[NewRun]], attempt: Attempt | None, *, wait: bool
) -> NewRun:
    """A caller who waits anyway lets the conversation's run in hand finish first, if it soon does."""
    began = time.monotonic()
    while (waited := time.monotonic() - began) < _LONGEST_WAIT_SECONDS:
        new = await prepare()
        try:
            await _store(executor, new, attempt, is_patient=wait and waited < _TURN_SECONDS)
        except NotItsTurn as ahead:
            if ahead.under_way:
                with executor.signals.watching(Topic.RESTED, ahead.under_way) as rested:
                    await _until(rested, POLL_SECONDS)
        else:
            return new
    raise Conflict("conversation_busy", "Other runs keep changing this conversation. Try again later.")


async def _store(executor: Parts, new: NewRun, attempt: Attempt | None, *, is_patient: bool) -> None:
    if new.is_plain and not attempt:
        await executor.new_runs.submit(new)
    else:
        async with executor.database.transaction() as transaction:
            if attempt:
                await attempt.record(transaction, _Receipt(run_id=new.columns["id"]))
            if new.turn:
                await new.turn.begin(transaction, is_patient=is_patient)
            await new.store(transaction)
    if new.columns["has_leg"]:
        executor.signals.has_legs.set()
    elif new.columns["callback_url"]:
        executor.signals.has_callbacks.set()


async def _rested_or_as_it_was(deadline: float, executor: Parts, tenant_id: UUID, accepted: Run) -> Run:
    """The run is safe, so an outage must not look like a refusal: the caller would start it again."""
    with executor.signals.watching(Topic.RESTED, accepted.id) as rested:
        await _until(rested, POLL_SECONDS)  # a read could only say that it is under way
    try:
        return await _rested_by(deadline, executor, tenant_id, accepted.id)
    except Exception as error:
        if is_outage(error):
            return accepted
        raise
