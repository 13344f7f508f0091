import asyncio
import signal
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from edgewise_cli.commands.support import load_settings, reporting_errors
from edgewise_cli.home import ADMIN_KEY
from edgewise_cli.terminal import command_name, err, plain, print_json, say, when
from edgewise_cli.upkeep.findings import Finding
from edgewise_platform.settings import SetupError

_Result = TypeVar("_Result")

_STYLES = {"ok": "green", "warning": "yellow", "error": "bold red"}


def _see_through(work: Coroutine[Any, Any, _Result]) -> _Result:
    """SIGTERM acts as Ctrl-C does, so that no server or half-written file is left behind."""
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    return asyncio.run(work)


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    model: Annotated[
        bool, typer.Option("--model", help="Try each feature of the model instead. This uses a few tokens.")
    ] = False,
) -> None:
    """Check the settings, the servers and this machine, and say what to mend."""
    from edgewise_cli.upkeep.doctor import examine
    from edgewise_cli.upkeep.model_checks import try_models

    findings: list[Finding] = []

    def report(found: Finding) -> None:
        findings.append(found)
        if not as_json:
            say(plain(f"{found.status:8}", _STYLES[found.status]), f"{found.check:16}", found.detail)

    async def check() -> None:
        try:
            async for finding in (try_models if model else examine)(load_settings()):
                report(finding)
        except SetupError as error:
            report(Finding("settings", "error", str(error)))

    asyncio.run(check())
    if as_json:
        print_json(findings)
    if any(found.status == "error" for found in findings):
        raise typer.Exit(1)


def migrate() -> None:
    """Bring the database's schemas up to date, and start no service."""
    from edgewise_cli.upkeep.access import SCHEMAS, connected, with_database
    from edgewise_platform import migrations

    async def migrate_all() -> None:
        async with with_database(load_settings()) as settings, connected(settings) as database:
            for schema in SCHEMAS:
                state = (
                    "migrated to" if await migrations.migrate(database, schema, settings) else "already at"
                )
                say(f"{schema}: {state} {migrations.revisions(schema)[-1]}")

    with reporting_errors():
        _see_through(migrate_all())


def backup(file: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")]) -> None:
    """Save all data in one file, with its secrets encrypted. Edgewise may be running."""
    from edgewise_cli.upkeep import backups

    with reporting_errors():
        spare_key = _see_through(backups.back_up(load_settings(), file))
    saved = "The backup" if file == backups.PIPE else f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB). It"
    key = f"the key in {spare_key}" if spare_key else "EDGEWISE_ENCRYPTION_KEY"
    say(f"{saved} needs {key} to be restored elsewhere. Keep a copy of that, apart from it.", console=err)


def restore_backup(
    file: Annotated[Path, typer.Argument(help="A backup, or - for standard input.")],
    key_file: Annotated[
        Path | None, typer.Option(help="Its encryption key, if it was made on another machine.")
    ] = None,
    without_key: Annotated[
        bool, typer.Option("--without-key", help="The key is lost: restore all but the secrets.")
    ] = False,
) -> None:
    """Bring an installation back from a backup, in a new home or an empty database."""
    from edgewise_cli.upkeep import backups

    with reporting_errors():
        settings = load_settings()
        manifest = _see_through(backups.restore(settings, file, key_file, without_key=without_key))
    say(f"Restored the backup of {when(manifest.created_at)}.")
    if without_key:
        say(f"Set each secret and each model's key again. A new admin key is in {settings.home / ADMIN_KEY}.")
    if settings.database_url is None:
        say(f"Start it with `{command_name()} up`, in the home {settings.home}.")
    elif settings.encryption_key is None and not without_key:
        say(f"Its keys are in {settings.home}, where `up` finds them. `serve` needs them as settings.")
