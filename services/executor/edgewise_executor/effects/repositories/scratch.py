"""Folders on this executor's disk, each of which lasts for one step."""

import asyncio
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from edgewise_core.values import TransientFailure
from edgewise_platform.fairness.slots import Slots

_ABANDONED_AFTER_SECONDS = 24 * 3600


class Scratch:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._slots = Slots(max(os.cpu_count() or 1, 4))

    @asynccontextmanager
    async def folder(self) -> AsyncIterator[Path]:
        """Only a few exist at a time, which bounds the disk and the memory that repositories take."""
        async with self._slots.taken():
            try:
                folder = await asyncio.to_thread(self._make)
            except OSError as error:
                message = (
                    f"This executor cannot write to its folder work ({error.strerror}). Check EDGEWISE_HOME."
                )
                raise TransientFailure("runtime_unavailable", message) from None
            try:
                yield folder
            finally:
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    def _make(self) -> Path:
        self._root.mkdir(parents=True, exist_ok=True)
        for other in self._root.iterdir():  # an executor that was killed leaves its folders behind
            with suppress(OSError):
                if other.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(other)
        return Path(tempfile.mkdtemp(dir=self._root))
