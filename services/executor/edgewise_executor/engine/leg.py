"""Drives one run until it ends, or until only people can move it.

Everything is written to the journal first and applied afterwards, so memory never runs ahead of storage.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar
from uuid import UUID

import structlog
from sqlalchemy.exc import IntegrityError

from edgewise_core.nodes.pause import Pause
from edgewise_core.running.journal import Entry, PartDone, WorkEntry
from edgewise_core.running.results import Effect, Ending, Failed, StepKey
from edgewise_executor.effects.performing import Attempt, Performer
from edgewise_executor.engine import waits as opening
from edgewise_executor.engine.claiming import claim
from edgewise_executor.engine.programs import Programs
from edgewise_executor.engine.replay import Replay
from edgewise_executor.engine.resting import end_plainly, ends_plainly, final_columns, rest, store_state
from edgewise_executor.store import journal
from edgewise_executor.store.records import find_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import POLL_SECONDS, Signals, Topic
from edgewise_platform.batching import Batcher
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database, outlasting_outages
from edgewise_platform.ids import new_id

log = structlog.get_logger()

_Result = TypeVar("_Result")

_LONGEST_SLEEP = timedelta(seconds=3)


@dataclass(frozen=True, slots=True)
class LegParts:
    database: Database
    journals: Batcher[journal.Addition, None]
    programs: Programs
    performer: Performer
    cipher: Cipher
    signals: Signals
    stopping: asyncio.Event
    """Once set, no call is begun. A leg lets go when those in flight are recorded."""


async def drive(parts: LegParts, run_id: UUID, number: int) -> None:
    driver = new_id()
    with parts.signals.watching(Topic.NEWS, run_id) as news:
        run = await outlasting_outages(lambda: _claim(parts.database, run_id, number, driver))
        if run is None:
            return
        try:
            replay = await outlasting_outages(lambda: _replay(parts, run))
            await _Leg(parts, replay, driver, news).go()
        except Exception:
            log.exception("leg_failed", run_id=str(run_id))
            await outlasting_outages(lambda: _give_up(parts.database, run))
    parts.signals.rested(run_id)


async def _claim(database: Database, run_id: UUID, number: int, driver: UUID) -> RunRow | None:
    async with database.session() as session:
        return await claim(session, run_id, number, driver)


async def _replay(parts: LegParts, run: RunRow) -> Replay:
    async with parts.database.session() as session:
        replay = await Replay.begin(run, await parts.programs.of_run(session, run), parts.cipher)
        await replay.catch_up(session)
    return replay


async def _give_up(database: Database, run: RunRow) -> None:
    failed = Failed("internal_error", "Edgewise failed on this run. The server's log has the cause.")
    async with database.transaction() as transaction:
        locked = await find_run(transaction, run.tenant_id, run.id, lock=True)
        if not locked.finished_at:
            await store_state(transaction, locked, final_columns(Ending(failed, locked.path)))


class _Leg:
    def __init__(self, parts: LegParts, replay: Replay, driver: UUID, news: asyncio.Event) -> None:
        self._parts = parts
        self._database = parts.database
        self._replay = replay
        self._run = replay.run
        self._playback = replay.playback
        self._driver = driver
        self._wake = news
        self._in_flight: dict[StepKey, asyncio.Task[None]] = {}
        self._unwritten: list[tuple[WorkEntry, asyncio.Event]] = []

    async def go(self) -> None:
        try:
            async with asyncio.TaskGroup() as calls:
                while self._playback.driver == self._driver and await self._turn(calls):
                    pass
                for call in self._in_flight.values():
                    call.cancel()
        finally:
            self._parts.signals.has_legs.set()  # its place is free
            if self._run.callback_url:
                self._parts.signals.has_callbacks.set()

    async def _turn(self, calls: asyncio.TaskGroup) -> bool:
        """Starts what is due, and takes in what has happened. False once the leg is over."""
        await self._drop_unwanted()
        due = list(self._playback.due())
        if asking := [effect for effect, _ in due if isinstance(effect.node.config, Pause)]:
            await self._writing(lambda: self._open_waits(asking))
            return True
        # A run that has only distant retries to wait for must not keep a place in the queue.
        horizon = datetime.now(UTC) + _LONGEST_SLEEP
        is_idle = all(progress.not_before and progress.not_before > horizon for _, progress in due)
        if self._playback.ending or (is_idle and not self._in_flight):
            return not await outlasting_outages(self._rest)
        if self._parts.stopping.is_set() and not self._in_flight:
            return False
        now, nap = datetime.now(UTC), POLL_SECONDS
        for effect, progress in due:
            if progress.not_before and progress.not_before > now:
                nap = min(nap, (progress.not_before - now).total_seconds())
            elif effect.key not in self._in_flight and not self._parts.stopping.is_set():
                attempt = Attempt(self._run, effect, progress, self._record, self._playback.echoes)
                self._in_flight[effect.key] = calls.create_task(self._perform(attempt))
        with suppress(TimeoutError):
            async with asyncio.timeout(nap):
                await self._wake.wait()
        self._wake.clear()
        await (self._write_work() if self._unwritten else outlasting_outages(self._catch_up))
        return True

    async def _perform(self, attempt: Attempt) -> None:
        self._report(await self._parts.performer.perform(attempt))

    async def _record(self, part: PartDone) -> None:
        await self._report(part).wait()

    def _report(self, work: WorkEntry) -> asyncio.Event:
        self._unwritten.append((work, written := asyncio.Event()))
        self._wake.set()
        return written

    async def _write_work(self) -> None:
        batch, self._unwritten = self._unwritten, []

        async def write() -> bool:
            # After a collision or an outage, some of it may be stored already or no longer wanted.
            news = [work for work, _ in batch if self._playback.is_news(work)]
            if news and self._playback.driver == self._driver:
                await self._parts.journals.submit(self._adding(news))
                await self._replay.apply(news)
            return True

        while not await self._writing(write):
            pass
        for work, written in batch:
            written.set()
            if not isinstance(work, PartDone):
                self._in_flight.pop(work.key, None)

    def _adding(self, entries: Sequence[Entry]) -> journal.Addition:
        return journal.Addition(self._run.id, self._playback.length, entries)

    async def _writing(self, write: Callable[[], Awaitable[_Result]]) -> _Result | None:
        """None if someone else added to the journal first. Their entries have then been applied."""
        try:
            return await outlasting_outages(write)
        except IntegrityError:
            known = self._playback.length
            await outlasting_outages(self._catch_up)
            if self._playback.length == known:
                raise
            return None
        finally:
            self._parts.signals.progressed(self._run.id)

    async def _catch_up(self) -> None:
        async with self._database.session() as session:
            await self._replay.catch_up(session)

    async def _open_waits(self, asking: list[Effect]) -> None:
        async with self._database.transaction() as transaction:
            await find_run(transaction, self._run.tenant_id, self._run.id, lock=True)
            redactor = self._playback.echoes.redactor
            shown = [replace(effect, inputs=redactor.outputs(effect.inputs)) for effect in asking]
            entries = [opening.open_wait(transaction, self._run, effect) for effect in shown]
            await journal.write(transaction, self._adding(entries))
        await self._replay.apply(entries)
        self._parts.signals.has_callbacks.set()

    async def _drop_unwanted(self) -> None:
        """The calls and waits of rounds and sub-workflows that have failed."""
        pending, progress = self._playback.pending, self._playback.progress
        for key in self._in_flight.keys() - pending.keys():
            self._in_flight.pop(key).cancel()
        dropped = [progress.pop(key).wait_id for key in progress.keys() - pending.keys()]
        if (wait_ids := list(filter(None, dropped))) and not self._playback.ending:
            await outlasting_outages(lambda: opening.withdraw(self._database, self._run, wait_ids))

    async def _rest(self) -> bool:
        """False if an answer or a command came in first."""
        if ends_plainly(self._run, self._playback):
            await end_plainly(self._database, self._run, self._playback)
            return True
        async with self._database.transaction() as transaction:
            locked = await find_run(transaction, self._run.tenant_id, self._run.id, lock=True)
            if locked.finished_at or not locked.has_leg:
                return True
            if await journal.length(transaction, locked.id) == self._playback.length:
                await rest(transaction, locked, self._replay)
                return True
        await self._catch_up()
        return False
