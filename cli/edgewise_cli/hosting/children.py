"""The processes that `edgewise up` starts, keeps running and stops."""

import asyncio
import signal
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import structlog

from edgewise_platform.background import repeating
from edgewise_platform.settings import SetupError

log = structlog.get_logger()

_START_SECONDS = 300
_STOP_SECONDS = 20
_POLL_SECONDS = 0.03


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    folder: Path
    log_file: Path
    is_ready: Callable[[], Awaitable[bool]]
    stop_signal: signal.Signals = signal.SIGTERM
    before_start: Callable[[], None] = lambda: None
    popen_options: Mapping[str, Any] = field(default_factory=dict)
    stop_seconds: float = _STOP_SECONDS

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Ready inside the block, started again if it dies, and gone after it."""
        process = await self._spawn()

        async def revive() -> None:
            nonlocal process
            await asyncio.sleep(1)
            if process.poll() is not None:
                log.error("child_died", child=self.name, exit_code=process.returncode)
                await self._stop(process)
                process = await self._spawn()

        try:
            await self._until_ready(process)
            async with repeating(revive=revive):
                yield
        finally:
            await self._stop(process)

    async def _spawn(self) -> subprocess.Popen[bytes]:
        await asyncio.to_thread(self.before_start)
        with self.log_file.open("ab") as output:
            # Standard input is a pipe that closes when this process ends, which a child may watch for.
            return subprocess.Popen(  # noqa: ASYNC220, S603 - returns at once; our own programs
                self.command,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                **self.popen_options,
            )

    async def _until_ready(self, process: subprocess.Popen[bytes]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                while process.poll() is None:
                    if await self.is_ready():
                        return
                    await asyncio.sleep(_POLL_SECONDS)
        last_lines = "\n".join(self.log_file.read_text(errors="replace").splitlines()[-8:])
        raise SetupError(f"{self.name} did not start. Its log, {self.log_file}, ends:\n{last_lines}")

    async def _stop(self, process: subprocess.Popen[bytes]) -> None:
        process.send_signal(self.stop_signal)
        try:
            await asyncio.to_thread(process.wait, self.stop_seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            await asyncio.to_thread(process.wait)
        if process.stdin:
            process.stdin.close()


@asynccontextmanager
async def running_together(children: Iterable[Child]) -> AsyncIterator[None]:
    """They start side by side, and stop so. Each start is seen through, so that none is left behind."""
    stacks = [(AsyncExitStack(), child) for child in children]
    try:
        starts = (stack.enter_async_context(child.running()) for stack, child in stacks)
        for failure in filter(None, await asyncio.gather(*starts, return_exceptions=True)):
            raise failure
        yield
    finally:
        await asyncio.gather(*(stack.aclose() for stack, _ in stacks))


def stop_survivors(program: str, folder: Path, stop_signal: signal.Signals) -> None:
    """Ends the servers that an earlier `up` left in this home when it was killed.

    They are found by what they are and where they work. A recorded process id may by now be someone else's.
    """
    survivors = [
        process
        for process in psutil.process_iter(["name", "cwd"])
        if process.info["name"] == program and process.info["cwd"] == str(folder)
    ]
    for next_signal in (stop_signal, signal.SIGKILL):
        for process in survivors:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(next_signal)
        for _ in range(int(_STOP_SECONDS / _POLL_SECONDS)):
            if not (survivors := list(filter(_is_alive, survivors))):
                return
            psutil.wait_procs(survivors, timeout=_POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
