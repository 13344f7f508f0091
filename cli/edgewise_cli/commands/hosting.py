import json
import os
import socket
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edgewise.client import DEFAULT_PORT
from edgewise_cli.commands.support import load_settings, reporting_errors
from edgewise_cli.terminal import err, say
from edgewise_gateway.routing import GATEWAY, SERVICES

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes any free one.")]
Part = StrEnum("Part", (GATEWAY, *SERVICES))  # type: ignore[misc]

_MOST_WORKERS = 256


def up(
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    split: Annotated[bool, typer.Option("--split", help="Run each service in a process of its own.")] = False,
    workers: Annotated[
        str,
        typer.Option(metavar="N|auto", help="How many processes take requests; auto is one for each core."),
    ] = "1",
) -> None:
    """Start everything: PostgreSQL, Valkey, the services and the gateway."""
    count = _count_of(workers)
    from edgewise_cli.hosting import up as everything
    from edgewise_cli.hosting.lifetime import run_until_stopped

    with reporting_errors():
        run_until_stopped(lambda: everything.up(load_settings(), host, port, split=split, workers=count))


def _count_of(workers: str) -> int:
    if workers != "1" and sys.platform == "win32":
        raise typer.BadParameter(
            "Processes cannot share a port on Windows. Use --split.", param_hint="--workers"
        )
    if workers == "auto":
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if not (workers.isdecimal() and 1 <= int(workers) <= _MOST_WORKERS):
        raise typer.BadParameter(f"Give a number from 1 to {_MOST_WORKERS}, or auto.", param_hint="--workers")
    return int(workers)


def serve(
    name: Part,
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    stop_with_parent: Annotated[bool, typer.Option(hidden=True)] = False,
    as_worker_on: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run one service, or the gateway, against the servers that the settings name."""
    from edgewise_cli.hosting import lifetime, ports, serving, wiring
    from edgewise_platform.telemetry.logs import configure_logging
    from edgewise_platform.telemetry.tracing import exporting_traces

    async def main() -> None:
        settings = load_settings()
        configure_logging(settings.log_level)
        if stop_with_parent:
            lifetime.stop_with_parent()
        with ports.reserve(host, port) as listener, exporting_traces(f"edgewise-{name}"):
            shared = [] if as_worker_on is None else [socket.socket(fileno=as_worker_on)]
            async with wiring.on_its_own(name.value, settings, with_executor=bool(shared)) as (served, _):
                notice = f"Serving {name} at {ports.url_of(listener)}"
                await serving.serve(name.value, served, [listener, *shared], settings, lambda: say(notice))

    with reporting_errors():
        lifetime.run_until_stopped(main)


def contracts(
    folder: Path,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if the files differ.")] = False,
) -> None:
    """Write the OpenAPI documents: one for each service, and the gateway's for the whole API."""
    from edgewise_cli.hosting.wiring import all_apps
    from edgewise_gateway.contract import merge_contracts

    with reporting_errors():
        documents = {name: app.openapi() for name, app in all_apps(load_settings()).items()}
    documents[GATEWAY] = merge_contracts(documents[GATEWAY], (documents[name] for name in SERVICES))
    for name, document in documents.items():
        file, text = folder / f"{name}.json", json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        if not check:
            folder.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        elif not file.exists() or file.read_text(encoding="utf-8") != text:
            say(f"{file} differs from the code. Run this again without --check.", console=err)
            raise typer.Exit(1)
