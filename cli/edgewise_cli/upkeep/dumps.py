"""Runs pg_dump and pg_restore."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

from edgewise_cli.hosting.programs import POSTGRES_MAJOR, installed_programs
from edgewise_cli.upkeep.inspection import server_major
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings, SetupError

# So that any user can restore it, on any server that has pgvector.
_PORTABLE = ("--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces")


async def dump_database(database: Database, settings: Settings, file: Path) -> None:
    """As it was at one moment, whatever is written meanwhile."""
    await _run("pg_dump", database, settings, "--format=custom", f"--file={file}")


async def load_database(database: Database, settings: Settings, file: Path) -> None:
    """All of it or nothing."""
    await _run("pg_restore", database, settings, *_PORTABLE, "--single-transaction", str(file))


async def _run(name: str, database: Database, settings: Settings, *arguments: str) -> None:
    # Those of one major version do not suit a server of another, whose own are then likely to be installed.
    installed = None if await server_major(database) == POSTGRES_MAJOR else shutil.which(name)
    program = installed or await installed_programs(settings.cache) / name
    url, password = _without_password(settings.needed("database_url").replace("+asyncpg://", "://", 1))
    process = await asyncio.create_subprocess_exec(
        *(program, f"--dbname={url}", "--no-password", *arguments),
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    try:
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise SetupError(f"{name} failed: {errors.decode(errors='replace').strip()[:2000]}")


def _without_password(url: str) -> tuple[str, str]:
    """Anyone can read a command line."""
    password = urlsplit(url).password
    return (url.replace(f":{password}@", "@", 1), unquote(password)) if password else (url, "")
