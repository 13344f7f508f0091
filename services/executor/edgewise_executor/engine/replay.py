from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from cachetools import LRUCache

from edgewise_core.running.journal import Entry
from edgewise_core.values.wire import dump_json
from edgewise_executor.engine.programs import Pinned
from edgewise_executor.secrets.sealing import Echoes, UnsealingPlayback
from edgewise_executor.store import journal
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.setups import setup_of
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database, Session
from edgewise_platform.slicing import in_slices

_SHORT_JOURNAL = 16
_MOST_KEPT_RUNS = 256
_MOST_KEPT_BYTES = 32_000_000


@dataclass(slots=True)
class Replay:
    """A run's walk, as far as its journal has been applied."""

    run_id: UUID
    pinned: Pinned
    playback: UnsealingPlayback
    _size: int = 0
    _measured: int = 0

    @classmethod
    async def begin(cls, run: RunRow, pinned: Pinned, cipher: Cipher) -> Self:
        setup = setup_of(vars(run))
        playback = await in_slices(
            lambda: UnsealingPlayback(pinned.program, run.inputs, setup, Echoes(cipher))
        )
        return cls(run.id, pinned, playback)

    async def apply(self, entries: Sequence[Entry]) -> None:
        def apply_each() -> None:
            for entry in entries:
                self.playback.apply(entry)

        if entries:
            await in_slices(apply_each)

    async def catch_up(self, database: Database) -> None:
        """It holds no connection while it walks."""
        while True:
            async with database.session() as session:
                entries = await journal.read(session, self.run_id, self.playback.length)
            await self.apply(entries)
            if len(entries) < journal.BATCH:
                return

    async def size(self, session: Session, run: RunRow) -> int:
        """The bytes of JSON that the walk was made from, as a measure of what it holds."""
        self._size = self._size or len(dump_json(run.inputs))
        self._size += await journal.size(session, self.run_id, self._measured)
        self._measured = self.playback.length
        return self._size


class SuspendedWalks:
    """Those of the latest runs to be suspended here, so that an answer costs only what is new in the journal.

    A short journal is not worth the memory.
    """

    def __init__(self) -> None:
        self._kept: LRUCache[UUID, tuple[Replay, int]] = LRUCache(
            _MOST_KEPT_BYTES,
            getsizeof=lambda kept: min(max(kept[1], _MOST_KEPT_BYTES // _MOST_KEPT_RUNS), _MOST_KEPT_BYTES),
        )

    async def keep(self, database: Database, run: RunRow, replay: Replay) -> None:
        if replay.playback.length > _SHORT_JOURNAL:
            async with database.session() as session:
                self._kept[run.id] = replay, await replay.size(session, run)

    def take(self, run_id: UUID) -> Replay | None:
        return self._kept.pop(run_id, (None, 0))[0]

    def forget(self) -> None:
        self._kept.clear()
