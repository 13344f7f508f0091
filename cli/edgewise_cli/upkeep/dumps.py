"""Runs pg_dump, pg_restore and psql."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import unquote, urlsplit

from edgewise_cli.hosting.programs import POSTGRES_MAJOR, installed_programs
from edgewise_cli.upkeep.inspection import server_major
from edgewise_platform.database import Database
from edgewise_platform.database_url import DatabaseUrl
from edgewise_platform.settings import Settings, SetupError

# So that any user can restore it, on any server that has pgvector.
_PORTABLE = ("--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces")
_CHUNK_BYTES = 65_536
# The one thing in a script of PostgreSQL 17 or 18 that older servers refuse. It comes before any data.
_NEW_SETTING = b"\nSET transaction_timeout = 0;\n"


async def dump_database(database: Database, settings: Settings, file: Path) -> None:
    """As it was at one moment, whatever is written meanwhile."""
    programs = await _programs(settings, await server_major(database))
    async with _running(programs / "pg_dump", "--format=custom", f"--file={file}", at=settings):
        pass


async def load_database(database: Database, settings: Settings, file: Path) -> None:
    """All of it or nothing: a script that is cut short lacks its COMMIT."""
    programs = await _programs(settings, max(POSTGRES_MAJOR, await server_major(database)))
    unpacking = (programs / "pg_restore", *_PORTABLE, "--single-transaction", "--file=-", file)
    applying = (programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--output={os.devnull}")
    async with _running(*unpacking) as unpacker, _running(*applying, at=settings) as psql:
        script, server = unpacker.stdout, psql.stdin
        assert script and server  # noqa: S101, PT018 - both are pipes
        with suppress(asyncio.IncompleteReadError, ConnectionError):  # the program that stopped says why
            chunk = (await script.readuntil(b"SET row_security")).replace(_NEW_SETTING, b"\n")
            while chunk:
                server.write(chunk)
                await server.drain()
                chunk = await script.read(_CHUNK_BYTES)


async def _programs(settings: Settings, major: int) -> Path:
    """The folder of ours, unless the machine has its own of that major version or a later one."""
    if found := shutil.which("pg_dump"):
        said = await asyncio.to_thread(subprocess.check_output, [found, "--version"], text=True)
        if (version := re.search(r"\d+", said)) and int(version[0]) >= major:
            return Path(found).parent
    return await installed_programs(settings.cache)


@asynccontextmanager
async def _running(
    program: Path, *arguments: str | Path, at: Settings | None = None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """It connects to the database of `at`, if that is given. Leaving waits for it to succeed."""
    url, password = _without_password(DatabaseUrl.of(at).for_libpq) if at else ("", "")
    with TemporaryFile() as errors:
        process = await asyncio.create_subprocess_exec(
            *(program, *([f"--dbname={url}", "--no-password"] if url else []), *arguments),
            env=os.environ | ({"PGPASSWORD": password} if password else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
        try:
            yield process
            await process.communicate(b"")
        finally:
            if process.returncode is None:
                process.kill()
                await process.communicate()
        if process.returncode:
            errors.seek(0)
            raise SetupError(f"{program.name} failed: {errors.read(2000).decode(errors='replace').strip()}")


def _without_password(url: str) -> tuple[str, str]:
    """Anyone can read a command line."""
    password = urlsplit(url).password
    return (url.replace(f":{password}@", "@", 1), unquote(password)) if password else (url, "")
