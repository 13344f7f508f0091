"""Makes up for lost signals with one query for all the runs that are followed, however many follow each."""

import asyncio
from uuid import UUID

from sqlalchemy import text

from edgewise_executor.store.signals import POLL_SECONDS, Signals, Topic
from edgewise_platform.database import Database

_PROGRESS = text("""
    SELECT id, finished_at IS NOT NULL, (SELECT max(number) FROM executor.journal WHERE run_id = runs.id)
    FROM executor.runs WHERE id = ANY(:ids)
""")


class ProgressPoll:
    def __init__(self, database: Database, signals: Signals) -> None:
        self._database = database
        self._signals = signals
        self._seen: set[tuple[UUID, bool, int | None]] = set()

    async def wake_followers(self) -> None:
        await asyncio.sleep(2 * POLL_SECONDS)
        now: set[tuple[UUID, bool, int | None]] = set()
        if followed := self._signals.watched(Topic.PROGRESS):
            async with self._database.connection() as connection:
                now.update(map(tuple, await connection.execute(_PROGRESS, {"ids": followed})))
        for run_id, *_ in now - self._seen:
            self._signals.wake_here(Topic.PROGRESS, run_id)
        self._seen = now
