"""Decides who drives a run: this process at once if there is room, or else whichever DBOS gives it to."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context
from functools import partial
from typing import TypeAlias
from uuid import UUID
from weakref import WeakValueDictionary

from sqlalchemy import event

from edgewise_core.running.journal import Claimed
from edgewise_core.values import JsonObject
from edgewise_executor.engine.driver import DriverParts, drive
from edgewise_executor.engine.queue import Activation, enqueue
from edgewise_executor.engine.replay import Replay
from edgewise_executor.metrics import RUNS_DRIVEN
from edgewise_executor.store.claiming import Claims
from edgewise_executor.store.records import find_run
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session, outlasting_outages
from edgewise_platform.ids import new_id
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.tracing import Origin, continuing, current_origin

Driving: TypeAlias = asyncio.Task[JsonObject | None]
"""Gives the run's columns if it ends the run."""

_DRAIN_SECONDS = 5
_LOOK_AGAIN_SECONDS = 0.5


def _after_commit(transaction: Session, action: Callable[[], object]) -> None:
    event.listen(transaction.sync_session, "after_commit", lambda _: action(), once=True)


class Dispatcher:
    def __init__(self, parts: DriverParts, settings: Settings) -> None:
        self.executor_id = str(new_id())
        self.has_queued = asyncio.Event()
        """It is worth DBOS's while to look at its queue."""
        self.tasks: dict[Activation, Driving] = {}
        self._parts = parts
        self._settings = settings
        self._claims = Claims(parts.database, self.executor_id, settings.max_runs_per_tenant)
        self._places_taken = 0
        self._by_tenant: Counter[UUID] = Counter()
        """Those that this process drives, and those that it has from the queue and has no room for yet."""
        self._place_freed = asyncio.Event()
        self._turns: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()

    def room_for(self, tenant_id: UUID) -> int:
        """As far as this process knows. The claim also counts the tenant's runs on other executors."""
        if self._parts.stopping.is_set():
            return 0
        for_tenant = self._settings.max_runs_per_tenant - self._by_tenant[tenant_id]
        return max(0, min(for_tenant, self._settings.max_runs_per_executor - self._by_tenant.total()))

    async def activate(self, transaction: Session, locked: RunRow) -> None:
        """Sees to it that the run is driven once the transaction commits."""
        if locked.is_active:
            return
        if not self.room_for(locked.tenant_id):
            await self.requeue(transaction, locked)
            return
        _next_activation(locked, self.executor_id)
        self.start_after(transaction, locked)

    async def requeue(self, transaction: Session, locked: RunRow) -> None:
        _next_activation(locked, None)
        await self.enqueue(transaction, locked.tenant_id, [Activation(locked.id, locked.activations)])

    async def enqueue(self, transaction: Session, tenant_id: UUID, activations: Sequence[Activation]) -> None:
        await enqueue(transaction, tenant_id, activations)
        _after_commit(transaction, self.has_queued.set)

    def start_after(self, transaction: Session, run: RunRow, in_hand: Replay | None = None) -> None:
        _after_commit(transaction, partial(self.start, run, in_hand))

    def start(self, run: RunRow, in_hand: Replay | None = None) -> None:
        """For a run whose committed row names this executor. `in_hand` is its walk, if that has begun."""
        activation = Activation(run.id, run.activations)
        self._spawn(activation, current_origin(), partial(self._drive_at_once, run, activation, in_hand))

    async def take_from_queue(self, tenant_id: UUID, activation: Activation, origin: Origin) -> None:
        try:
            await self._spawn(activation, origin, partial(self._drive_in_turn, tenant_id, activation))
        finally:
            self.has_queued.set()

    async def drain(self) -> None:
        """Lets the calls in flight finish for a while, so that a planned stop repeats few or none."""
        self._parts.stopping.set()
        self._place_freed.set()
        if self.tasks:
            await asyncio.wait(self.tasks.values(), timeout=_DRAIN_SECONDS)
        for task in self.tasks.values():
            task.cancel()
        await asyncio.gather(*self.tasks.values(), return_exceptions=True)

    def _spawn(
        self, activation: Activation, origin: Origin, work: Callable[[], Awaitable[JsonObject | None]]
    ) -> Driving:
        async def traced() -> JsonObject | None:
            try:
                with continuing(origin, "leg", {"edgewise.run_id": str(activation.run_id)}):
                    return await work()
            finally:
                del self.tasks[activation]

        if activation not in self.tasks:
            self.tasks[activation] = asyncio.create_task(traced(), context=Context())
        return self.tasks[activation]

    async def _drive_at_once(
        self, run: RunRow, activation: Activation, in_hand: Replay | None
    ) -> JsonObject | None:
        if self.room_for(run.tenant_id):
            with self._counting(run.tenant_id), self._place():
                if claim := await self._claim(activation, waits_its_turn=True):
                    return await drive(self._parts, run, *claim, in_hand)
        await outlasting_outages(lambda: self._overflow(run.tenant_id, activation))
        return None

    async def _overflow(self, tenant_id: UUID, activation: Activation) -> None:
        async with self._parts.database.transaction() as transaction:
            locked = await find_run(transaction, tenant_id, activation.run_id, lock=True)
            if (locked.executor_id, locked.activations) == (self.executor_id, activation.number):
                await self.requeue(transaction, locked)

    async def _drive_in_turn(self, tenant_id: UUID, activation: Activation) -> JsonObject | None:
        """DBOS does not know of the runs that were driven at once, so there may be no room yet."""
        turn = self._turns.setdefault(tenant_id, asyncio.Lock())
        with self._counting(tenant_id), ExitStack() as place:
            async with turn:
                admitted = await outlasting_outages(lambda: self._await_room(activation, place))
            return await drive(self._parts, *admitted) if admitted else None

    async def _await_room(
        self, activation: Activation, place: ExitStack
    ) -> tuple[RunRow, int, Claimed] | None:
        """None if the run no longer needs this activation, or this process is stopping."""
        while not self._parts.stopping.is_set():
            freed = self._place_freed
            if self._places_taken < self._settings.max_runs_per_executor:
                with ExitStack() as trying:
                    trying.enter_context(self._place())
                    if run := await self._claims.take(*activation):
                        if claim := await self._claim(activation, waits_its_turn=False):
                            place.push(trying.pop_all())
                            return run, *claim
                        await self._claims.release(*activation)
                if not await self._claims.is_untaken(*activation):
                    return None
            with suppress(TimeoutError):
                # Executors that both drew back from a tenant's last place must not meet there again.
                async with asyncio.timeout(random.uniform(0, _LOOK_AGAIN_SECONDS)):  # noqa: S311
                    await freed.wait()
        return None

    async def _claim(self, activation: Activation, *, waits_its_turn: bool) -> tuple[int, Claimed] | None:
        driver = new_id()
        return await outlasting_outages(
            lambda: self._claims.claim(*activation, driver, waits_its_turn=waits_its_turn)
        )

    @contextmanager
    def _place(self) -> Iterator[None]:
        self._places_taken += 1
        RUNS_DRIVEN.inc()
        try:
            yield
        finally:
            self._places_taken -= 1
            RUNS_DRIVEN.dec()

    @contextmanager
    def _counting(self, tenant_id: UUID) -> Iterator[None]:
        self._by_tenant[tenant_id] += 1
        try:
            yield
        finally:
            self._by_tenant -= Counter([tenant_id])
            self._place_freed.set()
            self._place_freed = asyncio.Event()


def _next_activation(locked: RunRow, executor_id: str | None) -> None:
    locked.activations, locked.is_active, locked.executor_id = locked.activations + 1, True, executor_id
    locked.status = "paused" if locked.status == "paused" else "queued"
