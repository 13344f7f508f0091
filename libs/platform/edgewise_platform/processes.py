"""Runs a program whose time and output are bounded, for work on material that nobody has vouched for."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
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


@dataclass(frozen=True, slots=True)
class Child:
    process: asyncio.subprocess.Process
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    def send(self, content: bytes) -> None:
        if not self.stdin.is_closing():  # it may have ended already, and then uvloop would raise
            self.stdin.write(content)


def python_module(name: str, *arguments: object) -> list[str]:
    """A command that runs one of our modules, and never imports from the folder that it works in."""
    return [sys.executable, "-P", "-m", name, *map(str, arguments)]


@asynccontextmanager
async def started(
    command: Sequence[str], *, env: Mapping[str, str] | None = None, pass_fds: Sequence[int] = ()
) -> AsyncIterator[Child]:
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
        pass_fds=pass_fds,
        start_new_session=True,
    )
    assert process.stdin and process.stdout and process.stderr  # noqa: S101, PT018 - all are pipes
    try:
        yield Child(process, process.stdin, process.stdout, process.stderr)
    finally:
        # A pipe that is still open after its end is held by something that it started.
        if process.returncode is None or not (process.stdout.at_eof() and process.stderr.at_eof()):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
        await asyncio.gather(process.stdout.read(), process.stderr.read(), process.wait())


async def run_bounded(
    command: Sequence[str],
    given: bytes = b"",
    *,
    seconds: float | None,
    max_output_bytes: int,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> Exited:
    """Raises TimeoutError or TooMuchOutput, and OSError if the program cannot be started."""
    async with started(command, env=env, pass_fds=pass_fds) as child, asyncio.timeout(seconds):
        child.send(given)
        child.stdin.close()  # once the rest has been sent
        errors = asyncio.create_task(_tail(child.stderr))
        try:
            output = bytearray()
            while chunk := await child.stdout.read(_CHUNK_BYTES):
                output += chunk
                if len(output) > max_output_bytes:
                    raise TooMuchOutput
            return Exited(await child.process.wait(), bytes(output), await errors)
        finally:
            errors.cancel()
            await asyncio.wait([errors])


async def _tail(stream: asyncio.StreamReader) -> str:
    kept = b""
    while chunk := await stream.read(_CHUNK_BYTES):
        kept = (kept + chunk)[-_KEPT_ERROR_BYTES:]
    return kept.decode(errors="replace").strip()
