"""Storing new runs, and setting going those that have effects."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from edgewise_core.running.results import Succeeded
from edgewise_core.values import JsonObject
from edgewise_executor.engine.conversations import Turn
from edgewise_executor.engine.dispatcher import Dispatcher
from edgewise_executor.engine.ending import report_end
from edgewise_executor.engine.queue import Activation
from edgewise_executor.engine.replay import Replay
from edgewise_executor.metrics import RUNS_ENDED
from edgewise_executor.store.files.store import mark_sensitive
from edgewise_executor.store.inserting import as_sent, insert, insert_together
from edgewise_executor.store.runs import RunRow
from edgewise_platform.batching import Batcher
from edgewise_platform.database import Database, Session

_ROWS_AT_ONCE = 500


class StaleHead(Exception):
    """The run was made from what its workflow used to be, and has not been stored."""


@dataclass(slots=True)
class NewRun:
    columns: JsonObject
    """Those that are null may be left out."""
    stamp: str | None = None
    """That of the head that it was made from, unless that was read for it."""
    in_hand: Replay | None = None
    """Its walk, if that has come to an effect."""
    turn: Turn | None = None
    result: Succeeded | None = None
    """If it has ended already, with something to remember."""
    sensitive_files: Collection[UUID] = ()

    @property
    def is_plain(self) -> bool:
        """There is nothing to store but its row."""
        get = self.columns.get
        return not (self.turn or self.sensitive_files or get("callback_url") or get("retry_of"))

    def row(self) -> JsonObject:
        row = as_sent(self.columns)
        if self.stamp:
            row["stamp"] = self.stamp
        return row

    async def store(self, new_runs: "NewRuns", transaction: Session) -> None:
        await new_runs.store(transaction, [self])


class NewRuns:
    def __init__(self, database: Database, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._inserts = Batcher(partial(insert_together, database.dedicated_connection()))

    def needs_transaction(self, new: NewRun) -> bool:
        is_queued = new.columns["is_active"] and not self._dispatcher.room_for(new.columns["tenant_id"])
        return is_queued or not new.is_plain

    async def store_alone(self, new: NewRun, key: JsonObject | None) -> None:
        """For a run that needs no transaction. `key` is the row of its idempotency key."""
        columns = new.columns
        if columns["is_active"]:
            columns["executor_id"] = self._dispatcher.executor_id
        if not await self._inserts.submit(new.row() | key if key else new.row()):
            raise StaleHead
        if columns["is_active"]:
            self._dispatcher.start(RunRow(**columns), new.in_hand)
        elif columns.get("finished_at"):
            RUNS_ENDED[columns["status"]].inc()

    async def store(self, transaction: Session, runs: Sequence[NewRun]) -> None:
        """For runs of one tenant."""
        if active := [new for new in runs if new.columns["is_active"]]:
            await self._share_out(transaction, active)
        for at in range(0, len(runs), _ROWS_AT_ONCE):
            rows = [new.row() for new in runs[at : at + _ROWS_AT_ONCE]]
            if await insert(transaction, rows) < len(rows):
                raise StaleHead
        for new in runs:
            if new.sensitive_files:
                await mark_sensitive(transaction, new.columns["tenant_id"], new.sensitive_files)
            if new.columns.get("finished_at"):
                report_end(transaction, new.columns)
            if new.turn and new.result:
                await new.turn.remember(transaction, new.result)

    async def _share_out(self, transaction: Session, active: list[NewRun]) -> None:
        room = self._dispatcher.room_for(tenant_id := active[0].columns["tenant_id"])
        for new in active[:room]:
            new.columns["executor_id"] = self._dispatcher.executor_id
            self._dispatcher.start_after(transaction, RunRow(**new.columns), new.in_hand)
        if overflow := [Activation(new.columns["id"], 1) for new in active[room:]]:
            await self._dispatcher.enqueue(transaction, tenant_id, overflow)
