"""A run as it happens. Events are made from its journal, so a late or returning client misses none."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Header, HTTPException, Query, status
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlmodel import col, select

from edgewise.models.runs import Wait
from edgewise.models.steps import RunEvent
from edgewise_core.running.sensitivity import Sensitivity
from edgewise_core.values.wire import dump_text
from edgewise_executor.engine.programs import Pinned
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.masking import masked_event, may_stream
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.watching.texts import Texts
from edgewise_executor.features.watching.timeline import Timeline, TimelineEvent
from edgewise_executor.store import journal
from edgewise_executor.store.records import as_run, find_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import Topic
from edgewise_executor.store.tokens import Token
from edgewise_executor.store.waits import WaitRow
from edgewise_platform.database import outlasting_outages
from edgewise_platform.slicing import in_slices
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("runs")

_STREAM_SECONDS = 600
"""A client then reconnects, which also checks its key again."""
_LAST_ID = "end"


class _Follower:
    def __init__(
        self, executor: Parts, run: RunRow, pinned: Pinned, after: tuple[int, ...], hidden: Sensitivity | None
    ) -> None:
        self._hidden = hidden
        self.run = run
        self._executor = executor
        self._after = after
        self._untold: list[TimelineEvent] = []
        self._timeline = Timeline(run, pinned.program, executor.cipher, self._untold.append)
        self._texts = Texts(run.id, pinned.program.flow)
        self._tokens_after = "0"

    async def catch_up(self) -> AsyncIterator[ServerSentEvent]:
        # The row is read first and the tokens last, so that nothing that came before them is missing.
        await outlasting_outages(self._read_row)
        is_behind = not self.run.erased_at
        while is_behind:
            is_behind = await outlasting_outages(self._read_journal)
            waits = await outlasting_outages(self._read_waits)
            tokens, self._tokens_after = await self._executor.tokens.read(self.run.id, self._tokens_after)
            self._texts.take(filter(self._may_stream, tokens))
            for happened in self._untold:
                for event in self._events_of(happened, waits):
                    yield event
            self._untold.clear()
        for key in () if self.run.erased_at else self._timeline.steps:
            for text in self._texts.provisional(key):
                yield _sent(text)
        if self.run.finished_at:
            ended = RunEvent(
                type="run_finished", run_id=self.run.id, at=self.run.finished_at, run=as_run(vars(self.run))
            )
            yield _sent(self._shown(ended), _LAST_ID)

    def _events_of(self, happened: TimelineEvent, waits: dict[UUID, Wait]) -> Iterator[ServerSentEvent]:
        position, kind, at, key, step, by, wait_id = happened
        if position <= self._after:
            if key and kind == "step_finished":
                self._texts.discard(key)
            return
        wait = waits.get(wait_id) if wait_id else None
        event = self._shown(RunEvent(type=kind, run_id=self.run.id, at=at, step=step, by=by, wait=wait))
        if key and event.step and kind == "step_finished":
            yield from map(_sent, self._texts.provisional(key))
            if answer := self._texts.rest_of_answer(key, event.step):
                yield _sent(answer)
        yield _sent(event, ".".join(map(str, position)))

    def _shown(self, event: RunEvent) -> RunEvent:
        return masked_event(event, self._hidden) if self._hidden else event

    def _may_stream(self, token: Token) -> bool:
        return not self._hidden or may_stream(token.key.calls, token.key.node_id, self._hidden)

    async def _read_row(self) -> None:
        async with self._executor.database.session() as session:
            query = select(RunRow).where(RunRow.id == self.run.id, col(RunRow.finished_at).is_not(None))
            self.run = (await session.exec(query)).first() or self.run

    async def _read_journal(self) -> bool:
        async with self._executor.database.session() as session:
            entries = await journal.read(session, self.run.id, self._timeline.length)
        if entries:
            await asyncio.to_thread(self._timeline.apply, entries)
        return len(entries) == journal.BATCH

    async def _read_waits(self) -> dict[UUID, Wait]:
        if not (wanted := [event.wait_id for event in self._untold if event.wait_id]):
            return {}
        async with self._executor.database.session() as session:
            rows = await session.exec(select(WaitRow).where(col(WaitRow.id).in_(wanted)))
        return {row.id: Wait.model_validate(row.shown) for row in rows}


def _sent(event: RunEvent, event_id: str | None = None) -> ServerSentEvent:
    return ServerSentEvent(event=event.type, id=event_id, raw_data=dump_text(event))


async def _follower(
    caller: Viewer,
    run_id: str,
    executor: Executor,
    screen: Screened,
    *,
    unmasked: Annotated[bool, Query(description="Show sensitive fields, if the key may see them")] = False,
    last_event_id: Annotated[
        str | None, Header(pattern=rf"^([0-9]{{1,9}}\.[0-9]{{1,9}}|{_LAST_ID})$")
    ] = None,
) -> _Follower:
    """Runs before the reply begins, so that it can still be a refusal."""
    screen.masks |= not unmasked
    async with executor.database.session() as session:
        run = await find_run(session, caller.tenant_id, run_id)
        pinned = await executor.programs.of_run(session, run)
    if last_event_id == _LAST_ID:
        raise HTTPException(status.HTTP_204_NO_CONTENT)  # this stops a browser from reconnecting
    after = tuple(map(int, last_event_id.split("."))) if last_event_id else ()
    hidden = await screen.to_hide(as_run(vars(run)))
    return await in_slices(lambda: _Follower(executor, run, pinned, after, hidden))


@routes.get(
    "/runs/{run_id}/events",
    response_class=EventSourceResponse,
    responses={200: {"model": RunEvent}, 204: {"description": "There is nothing after Last-Event-ID"}},
)
async def follow_run(
    follower: Annotated[_Follower, Depends(_follower)], executor: Executor
) -> AsyncIterator[ServerSentEvent]:
    """From the start, or from `Last-Event-ID`, until `run_finished`. To a client that has had that: 204."""
    deadline = time.monotonic() + _STREAM_SECONDS
    with executor.signals.watching(Topic.PROGRESS, follower.run.id) as progressed:
        yield ServerSentEvent(retry=1000, comment="following")
        while time.monotonic() < deadline:
            progressed.clear()
            async for event in follower.catch_up():
                yield event
            if follower.run.finished_at:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(progressed.wait(), deadline - time.monotonic())
