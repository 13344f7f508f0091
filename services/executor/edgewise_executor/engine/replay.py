from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from edgewise_core.running.journal import Entry
from edgewise_core.running.setup import Setup
from edgewise_executor.engine.programs import Pinned
from edgewise_executor.secrets.sealing import Echoes, UnsealingPlayback
from edgewise_executor.store import journal
from edgewise_executor.store.runs import RunRow
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Session


@dataclass(frozen=True, slots=True)
class Replay:
    """A stored run, played back."""

    run: RunRow
    pinned: Pinned
    playback: UnsealingPlayback

    @classmethod
    async def begin(cls, run: RunRow, pinned: Pinned, cipher: Cipher) -> Self:
        setup = Setup.model_validate(run.setup)
        return cls(
            run,
            pinned,
            await pinned.compute(
                lambda: UnsealingPlayback(pinned.program, run.inputs, setup, Echoes(cipher))
            ),
        )

    async def apply(self, entries: Sequence[Entry]) -> None:
        def apply_each() -> None:
            for entry in entries:
                self.playback.apply(entry)

        if entries:
            await self.pinned.compute(apply_each)

    async def catch_up(self, session: Session) -> None:
        while True:
            await self.apply(entries := await journal.read(session, self.run.id, self.playback.length))
            if len(entries) < journal.BATCH:
                return
