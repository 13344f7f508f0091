"""Runs a program whose time and output are bounded, for work on material that nobody has vouched for."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

_CHUNK_BYTES = 1 << 16
_KEPT_ERROR_BYTES = 8000


class TooMuchOutput(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Exited:
    status: int
    output: bytes
    errors: str
    """The end of what it wrote to standard error."""


def python_module(name: str, *arguments: object) -> list[str]:
    """A command that runs one of our modules, and never imports from the folder that it works in."""
    return [sys.executable, "-P", "-m", name, *map(str, arguments)]


@asynccontextmanager
async def started(
    command: Sequence[str], *, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """On leaving, ends it with all that it started. It inherits no setting, as some are secret."""
    needed = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ
    }
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=needed | dict(env or {}),
        cwd=cwd,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        if process.stdin:
            process.stdin.close()
        await process.communicate()  # it counts as ended only once its pipes are drained


async def run_bounded(
    command: Sequence[str],
    given: bytes = b"",
    *,
    seconds: float | None,
    max_output_bytes: int,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Exited:
    """Raises TimeoutError or TooMuchOutput, and OSError if the program cannot be started."""
    async with started(command, env=env, cwd=cwd) as process, asyncio.timeout(seconds):
        assert process.stdin and process.stdout and process.stderr  # noqa: S101, PT018 - all are pipes
        process.stdin.write(given)
        process.stdin.close()  # once the rest has been sent
        errors = asyncio.create_task(_tail(process.stderr))
        try:
            output = bytearray()
            while chunk := await process.stdout.read(_CHUNK_BYTES):
                output += chunk
                if len(output) > max_output_bytes:
                    raise TooMuchOutput
            return Exited(await process.wait(), bytes(output), await errors)
        finally:
            errors.cancel()
            await asyncio.wait([errors])


async def _tail(stream: asyncio.StreamReader) -> str:
    kept = b""
    while chunk := await stream.read(_CHUNK_BYTES):
        kept = (kept + chunk)[-_KEPT_ERROR_BYTES:]
    return kept.decode(errors="replace").strip()
