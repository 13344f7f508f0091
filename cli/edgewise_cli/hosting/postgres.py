"""The embedded PostgreSQL server."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import asyncpg

from edgewise_cli.home import Home
from edgewise_cli.hosting.children import Child, stop_survivors
from edgewise_cli.hosting.ports import LOOPBACK, free_port
from edgewise_cli.hosting.programs import POSTGRES_MAJOR
from edgewise_platform.settings import SetupError, is_root

_USER = "edgewise"
_FAST_SHUTDOWN = signal.SIGINT


@asynccontextmanager
async def embedded_postgres(home: Home, programs: Path, more_connections: int = 0) -> AsyncIterator[str]:
    """Yields the database's URL."""
    data, password, port = home.database, home.password("postgres-password"), free_port()
    if not data.exists():
        await asyncio.to_thread(create_cluster, data, programs, _USER, password)
    if (major := (data / "PG_VERSION").read_text().strip()) != str(POSTGRES_MAJOR):
        raise SetupError(
            f"{data} holds data of PostgreSQL {major}, and this Edgewise embeds {POSTGRES_MAJOR}. "
            f"Serve it with PostgreSQL {major} and set EDGEWISE_DATABASE_URL, or convert it with pg_upgrade."
        )
    url = f"postgresql://{_USER}:{password}@{LOOPBACK}:{port}/postgres?sslmode=disable"

    async def is_ready() -> bool:
        try:
            await (await asyncpg.connect(url)).close()
        except (OSError, asyncpg.CannotConnectNowError):
            return False
        return True

    def clear_the_way() -> None:
        stop_survivors("postgres", data, _FAST_SHUTDOWN)
        (data / "postmaster.pid").unlink(missing_ok=True)

    options = [
        f"port={port}",
        f"listen_addresses={LOOPBACK}",
        "unix_socket_directories=",
        f"max_connections={200 + more_connections}",
        "jit=off",
    ]
    command: list[str | Path] = [
        programs / "postgres",
        "-D",
        as_seen_by_server(data),
        *(f"--{option}" for option in options),
    ]
    server = Child(
        "PostgreSQL",
        command,
        data,
        home.log("postgres"),
        is_ready,
        _FAST_SHUTDOWN,
        clear_the_way,
        process_options(),
    )
    try:
        async with server.running():
            yield url
    except PermissionError as error:
        raise _cannot_enter(error) from None


def create_cluster(data: Path, programs: Path, user: str, password: str) -> None:
    """Under another name until it is whole, so that an interrupted start leaves nothing half made."""
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    options = process_options()
    reading_end, writing_end = os.pipe()
    os.write(writing_end, password.encode())
    os.close(writing_end)
    if is_root():
        os.chown(draft, options["user"], options["group"])
        os.fchown(reading_end, options["user"], options["group"])
    command: list[str | Path] = [
        *(programs / "initdb", "-D", as_seen_by_server(draft), f"--username={user}", "--pwfile=/dev/stdin"),
        *(
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
        ),
    ]
    try:
        done = subprocess.run(  # noqa: S603 - our own program
            command, cwd=draft, stdin=reading_end, capture_output=True, text=True, check=False, **options
        )
    except PermissionError as error:
        raise _cannot_enter(error) from None
    finally:
        os.close(reading_end)
    if done.returncode:
        raise SetupError(f"PostgreSQL could not set up {data}: {done.stderr.strip()}")
    draft.rename(data)


def process_options() -> dict[str, Any]:
    # A session of its own keeps Ctrl-C from stopping it before the services that use it.
    options: dict[str, Any] = {"start_new_session": True, "env": {"LC_ALL": "C", "PATH": os.defpath}}
    if is_root():  # PostgreSQL refuses to run as root
        import pwd

        nobody = pwd.getpwnam("nobody")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return options


def as_seen_by_server(folder: Path) -> str:
    """The server starts in its folder. By this name it can stay there, below parents closed to it."""
    return "/proc/self/cwd" if is_root() and sys.platform == "linux" else str(folder)


def _cannot_enter(error: PermissionError) -> SetupError:
    who = "the user nobody" if is_root() else "you"
    return SetupError(f"{error}. Set EDGEWISE_CACHE to a folder that {who} can enter.")
