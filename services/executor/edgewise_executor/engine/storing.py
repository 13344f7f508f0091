"""Storing new runs."""

from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from edgewise_core.running.results import Succeeded
from edgewise_core.values import JsonObject
from edgewise_executor.engine.conversations import Turn
from edgewise_executor.engine.queue import Leg, enqueue_legs
from edgewise_executor.engine.resting import report_end
from edgewise_executor.metrics import RUNS_ENDED
from edgewise_executor.store.runs import RunRow
from edgewise_platform.batching import Batcher
from edgewise_platform.database import Database, Session
from edgewise_platform.telemetry.tracing import Origin, current_origin

_INSERT = insert(RunRow.metadata.tables["executor.runs"])


@dataclass(frozen=True, slots=True)
class NewRun:
    columns: JsonObject
    turn: Turn | None = None
    result: Succeeded | None = None
    """If it has ended already, with something to remember."""
    origin: Origin = field(default_factory=current_origin, kw_only=True)

    @property
    def is_plain(self) -> bool:
        """There is nothing to store but its row and its first leg."""
        return not (self.columns["retry_of"] or self.columns["callback_url"] or self.turn)

    async def store(self, transaction: Session) -> None:
        await _insert(await transaction.connection(), [self])
        if self.columns["finished_at"]:
            report_end(transaction, self.columns)
        if self.turn and self.result:
            await self.turn.remember(transaction, self.result)


def storing_together(database: Database) -> Batcher[NewRun, None]:
    """For runs that are plain."""
    return Batcher(partial(_store_plain, database))


async def _store_plain(database: Database, runs: list[NewRun]) -> list[None]:
    has_legs = any(run.columns["has_leg"] for run in runs)
    async with database.engine.begin() if has_legs else database.connection() as connection:
        await _insert(connection, runs)
    for run in runs:
        if run.columns["finished_at"]:
            RUNS_ENDED[run.columns["status"]].inc()
    return [None] * len(runs)


async def _insert(connection: AsyncConnection, runs: list[NewRun]) -> None:
    await connection.execute(_INSERT, [run.columns for run in runs])
    if legs := [
        Leg(run.columns["tenant_id"], run.columns["id"], run.columns["legs"], run.origin)
        for run in runs
        if run.columns["has_leg"]
    ]:
        await enqueue_legs(connection, legs)
