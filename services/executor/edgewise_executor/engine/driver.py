"""Drives one run until it ends, or has only people or a distant retry to wait for.

No call begins before the results that led to it are committed.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

import structlog

from edgewise_core.nodes.pause import Pause
from edgewise_core.running.journal import Claimed, Entry, PartDone, Settled, WorkEntry
from edgewise_core.running.results import Effect, Ending, Failed, StepKey
from edgewise_core.values import JsonObject
from edgewise_executor.effects.performing import Attempt, Performer
from edgewise_executor.engine import waits
from edgewise_executor.engine.ending import ends_plainly, final_columns, stop, stopped_columns, store_state
from edgewise_executor.engine.programs import Programs
from edgewise_executor.engine.replay import Replay, SuspendedWalks
from edgewise_executor.metrics import RUNS_ENDED
from edgewise_executor.store import journal
from edgewise_executor.store.records import find_run
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import Signals, Topic
from edgewise_platform.batching import Batcher
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database, outlasting_outages
from edgewise_platform.fairness import working_for
from edgewise_platform.telemetry.logs import trace_of

log = structlog.get_logger()

_LONGEST_SLEEP = timedelta(seconds=3)


@dataclass(frozen=True, slots=True)
class DriverParts:
    database: Database
    journals: Batcher[journal.Addition, bool]
    programs: Programs
    performer: Performer
    cipher: Cipher
    signals: Signals
    suspended: SuspendedWalks
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Once set, no call is begun. A driver lets go when those in flight are recorded."""


async def drive(
    parts: DriverParts, run: RunRow, place: int, claim: Claimed, in_hand: Replay | None = None
) -> JsonObject | None:
    """`claim` is entry number `place` of the journal. Returns the run's columns, if this ends it."""
    working_for.set(run.tenant_id)
    with parts.signals.watching(Topic.NEWS, run.id) as news:
        replay = in_hand or parts.suspended.take(run.id)
        try:
            if replay and replay.playback.length == place - 1:
                replay.playback.apply(claim)
            else:
                replay = await outlasting_outages(lambda: _caught_up(parts, run, replay))
            ended = await _Driver(parts, run, replay, claim.driver, news).go()
        except Exception as error:  # noqa: BLE001 - a fault of ours fails one run, and no more
            trace = trace_of(error, is_sensitive=not replay or replay.pinned.program.has_sensitive_fields)
            log.error("run_failed_internally", run_id=str(run.id), exception=trace)  # noqa: TRY400
            ended = await outlasting_outages(lambda: _give_up(parts.database, run))
    parts.signals.stopped(run.id)
    if run.callback_url:
        parts.signals.has_callbacks.set()
    return ended


async def _caught_up(parts: DriverParts, run: RunRow, replay: Replay | None = None) -> Replay:
    if replay is None:
        async with parts.database.session() as session:
            pinned = await parts.programs.of_run(session, run)
        replay = await Replay.begin(run, pinned, parts.cipher)
    await replay.catch_up(parts.database)
    return replay


async def _give_up(database: Database, run: RunRow) -> JsonObject:
    failed = Failed("internal_error", "Edgewise failed on this run. The server's log has the cause.")
    async with database.transaction() as transaction:
        locked = await find_run(transaction, run.tenant_id, run.id, lock=True)
        if not locked.finished_at:
            await store_state(transaction, locked, final_columns(Ending(failed, locked.path)))
    return vars(locked)


class _Driver:
    def __init__(
        self, parts: DriverParts, run: RunRow, replay: Replay, name: UUID, news: asyncio.Event
    ) -> None:
        self._parts = parts
        self._database = parts.database
        self._run = run
        self._replay = replay
        self._playback = replay.playback
        self._name = name
        self._wake = news
        self._in_flight: dict[StepKey, asyncio.Task[None]] = {}
        self._unwritten: list[tuple[WorkEntry, asyncio.Event | None]] = []
        self._is_over = False
        self._ended: JsonObject | None = None

    async def go(self) -> JsonObject | None:
        async with asyncio.TaskGroup() as calls:
            while self._playback.driver == self._name and not self._is_over:
                await self._turn(calls)
            for call in self._in_flight.values():
                call.cancel()
        return self._ended

    async def _turn(self, calls: asyncio.TaskGroup) -> None:
        """Starts what is due, and takes in what has happened."""
        await self._drop_unwanted()
        due, now = list(self._playback.due()), datetime.now(UTC)
        if asking := [effect for effect, _ in due if isinstance(effect.node.config, Pause)]:
            await self._writing(lambda: self._open_waits(asking))
            return
        # A run that has only distant retries to wait for must not keep its place.
        is_idle = all(
            progress.not_before and progress.not_before > now + _LONGEST_SLEEP for _, progress in due
        )
        if self._playback.ending or (is_idle and not self._in_flight):
            await self._writing(lambda: self._stop([]))
            return
        if (is_stopping := self._parts.stopping.is_set()) and not self._in_flight:
            self._is_over = True
            return
        retries = []
        for effect, progress in due:
            if progress.not_before and progress.not_before > now:
                retries.append((progress.not_before - now).total_seconds())
            elif effect.key not in self._in_flight and not is_stopping:
                is_sensitive = self._replay.pinned.program.has_sensitive_fields
                attempt = Attempt(
                    self._run, effect, progress, self._record, self._playback.echoes, is_sensitive
                )
                self._in_flight[effect.key] = calls.create_task(self._perform(attempt))
        if retries:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), min(retries))
        else:
            await self._wake.wait()
        self._wake.clear()
        await (self._write_work() if self._unwritten else self._catch_up())

    async def _perform(self, attempt: Attempt) -> None:
        self._report(await self._parts.performer.perform(attempt), None)

    async def _record(self, part: PartDone) -> None:
        self._report(part, written := asyncio.Event())
        await written.wait()

    def _report(self, work: WorkEntry, written: asyncio.Event | None) -> None:
        self._unwritten.append((work, written))
        self._wake.set()

    async def _write_work(self) -> None:
        batch, self._unwritten = self._unwritten, []
        # After a collision, some of it may be stored already or no longer wanted.
        while self._playback.driver == self._name:
            news = [work for work, _ in batch if self._playback.is_news(work)]
            if not news:
                await self._catch_up()
                break
            if await (self._write_last(news) if self._is_all_that_is_pending(news) else self._write(news)):
                break
        for work, written in batch:
            if written:
                written.set()
            else:
                self._in_flight.pop(work.key, None)

    def _is_all_that_is_pending(self, news: list[WorkEntry]) -> bool:
        return sum(isinstance(work, Settled) for work in news) == len(self._playback.pending)

    async def _write(self, entries: Sequence[Entry]) -> bool:
        addition = self._adding(entries)
        if is_written := await self._writing(lambda: self._parts.journals.submit(addition)):
            await self._replay.apply(entries)
        return is_written

    async def _write_last(self, entries: Sequence[Entry]) -> bool:
        """Applies them first, so that if they end the run, one commit has both.

        No other call or wait is open, so only a command or a takeover can come between.
        The walk then starts over.
        """
        addition = self._adding(entries)
        await self._replay.apply(entries)
        try:
            if self._playback.ending:
                await outlasting_outages(lambda: self._stop(entries))
            else:
                await outlasting_outages(lambda: self._parts.journals.submit(addition))
        except journal.Collision:
            self._replay = await outlasting_outages(lambda: _caught_up(self._parts, self._run))
            self._playback = self._replay.playback
            if self._playback.length <= addition.after:
                raise
            return False
        finally:
            self._parts.signals.progressed(self._run.id)
        return True

    def _adding(self, entries: Sequence[Entry]) -> journal.Addition:
        return journal.Addition(self._run.id, self._playback.length, entries)

    async def _writing(self, write: Callable[[], Awaitable[object]]) -> bool:
        """False if someone else added to the journal first. Their entries have then been applied."""
        try:
            await outlasting_outages(write)
        except journal.Collision:
            known = self._playback.length
            await self._catch_up()
            if self._playback.length == known:
                raise
            return False
        finally:
            self._parts.signals.progressed(self._run.id)
        return True

    async def _catch_up(self) -> None:
        await outlasting_outages(lambda: _caught_up(self._parts, self._run, self._replay))

    async def _open_waits(self, asking: list[Effect]) -> None:
        async with self._database.transaction() as transaction:
            await find_run(transaction, self._run.tenant_id, self._run.id, lock=True)
            redactor = self._playback.echoes.redactor
            shown = [replace(effect, inputs=redactor.outputs(effect.inputs)) for effect in asking]
            entries = [await waits.open_wait(transaction, self._run, effect) for effect in shown]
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
            await outlasting_outages(lambda: waits.withdraw(self._database, self._run, wait_ids))

    async def _stop(self, applied: Sequence[Entry]) -> None:
        """Ends or suspends the run, together with these entries, unless the journal has grown."""
        last = journal.Addition(self._run.id, self._playback.length - len(applied), applied)
        if ends_plainly(self._run, self._playback):  # no later entry can change an ending
            columns = stopped_columns(self._playback)
            if await self._parts.journals.submit(last._replace(ending=columns)):
                RUNS_ENDED[columns["status"]].inc()
                self._ended = vars(self._run) | columns
        else:
            async with self._database.transaction() as transaction:
                locked = await find_run(transaction, self._run.tenant_id, self._run.id, lock=True)
                if locked.is_active:
                    if await journal.length(transaction, locked.id) != last.after:
                        raise journal.Collision
                    if applied:
                        await journal.write(transaction, last)
                    await stop(transaction, locked, self._replay)
            if locked.finished_at:
                self._ended = vars(locked)
            elif not self._playback.ending:
                await self._parts.suspended.keep(self._database, locked, self._replay)
        self._is_over = True
