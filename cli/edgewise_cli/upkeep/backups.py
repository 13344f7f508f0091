"""Saves all that an installation needs to come back, and brings it back where there is none."""

import os
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO

from pydantic import SecretStr

from edgewise_cli.home import ADMIN_KEY, GENERATED, Home, file_of
from edgewise_cli.hosting.postgres import embedded_postgres
from edgewise_cli.hosting.programs import installed_programs
from edgewise_cli.terminal import err, say
from edgewise_cli.upkeep import backup_keys
from edgewise_cli.upkeep.access import SCHEMAS, connected, with_database, with_kept_secrets
from edgewise_cli.upkeep.archive import Manifest, digest_of, pack, unpack
from edgewise_cli.upkeep.dumps import dump_database, load_database
from edgewise_cli.upkeep.inspection import stored_revisions, unreadable_secrets
from edgewise_gateway.accounts.credentials import new_token
from edgewise_gateway.accounts.tenants import add_admin_key
from edgewise_gateway.audit.writing import record_operator
from edgewise_platform.migrations import refuse_if_newer
from edgewise_platform.migrations.requirements import meet_requirements
from edgewise_platform.settings import Settings, SetupError

PIPE = Path("-")

_ADMIN_SETTING = "api_key"
_FILES = {_ADMIN_SETTING: ADMIN_KEY} | {name: file_of(name) for name in GENERATED}


async def back_up(settings: Settings, file: Path) -> Path | None:
    """Returns where a spare of its key is kept, unless that key is a setting."""
    settings = with_kept_secrets(settings)
    with _new_file(file) as target, TemporaryDirectory() as scratch:
        dump, began = Path(scratch, "dump"), datetime.now(UTC)
        async with with_database(settings) as reached, connected(reached) as database:
            if not (revisions := await stored_revisions(database)):
                raise SetupError("This database holds no Edgewise data. Check EDGEWISE_DATABASE_URL.")
            if settings.encryption_key is None:
                raise SetupError("Set EDGEWISE_ENCRYPTION_KEY. Without it, no secret could be restored.")
            if count := await unreadable_secrets(database, settings):
                warning = (
                    f"The encryption key does not open {count} of the stored secrets, so the backup cannot."
                )
                say(warning, style="yellow", console=err)
            await record_operator(database, "backup", {})
            await dump_database(database, reached, dump)
        manifest = Manifest(
            edgewise_version=version("edgewise"),
            created_at=began,
            revisions=revisions,
            sealed_secrets=backup_keys.sealed(settings, _secrets_of(settings)),
            key_id=backup_keys.key_id(settings),
            dump_sha256=digest_of(dump),
        )
        spare_key = backup_keys.keep_spare_key(settings)
        pack(manifest, dump, target)
    return spare_key


def _secrets_of(settings: Settings) -> dict[str, str]:
    secrets = {name: settings.needed(name) for name in GENERATED if getattr(settings, name)}
    # Not the key in the settings, which may be any client's.
    admin_key = Home(settings.home).read(ADMIN_KEY)
    return secrets | ({_ADMIN_SETTING: admin_key} if admin_key else {})


@contextmanager
def _new_file(file: Path) -> Iterator[IO[bytes]]:
    """It appears once it is whole and on the disk, for its owner alone."""

    def refuse_if_taken() -> None:
        if os.path.lexists(file):
            raise SetupError(f"{file} exists already. Choose another name, or remove it.")

    if file == PIPE:
        if sys.stdout.isatty():
            raise SetupError("A backup is not text. Send it to a file or a pipe.")
        yield sys.stdout.buffer
        return
    refuse_if_taken()
    try:
        with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}.", delete=False) as draft:
            try:
                yield draft.file
                draft.flush()
                os.fsync(draft.fileno())
                refuse_if_taken()
                Path(draft.name).rename(file)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None


async def restore(
    settings: Settings, file: Path, key_file: Path | None = None, *, without_key: bool = False
) -> Manifest:
    """Every check comes before the first change."""
    home = Home(settings.home)
    async with AsyncExitStack() as stack:
        dump = Path(stack.enter_context(TemporaryDirectory()), "dump")
        manifest = _read(file, dump)
        for schema in SCHEMAS:
            refuse_if_newer(schema, manifest.revisions.get(schema))
        secrets = {} if without_key else backup_keys.secrets_in(manifest, settings, key_file)
        stack.enter_context(home.claimed())
        if settings.database_url is None:
            url = await stack.enter_async_context(
                embedded_postgres(home, await installed_programs(settings.cache))
            )
            settings = settings.model_copy(update={"database_url": SecretStr(url)})
        database = await stack.enter_async_context(connected(settings))
        if await stored_revisions(database):
            raise SetupError(
                "There is an installation here already, and a restore never overwrites one. "
                "Set EDGEWISE_HOME to a new folder, or EDGEWISE_DATABASE_URL to an empty database."
            )
        kept = _secrets_to_keep(secrets, settings)
        async with database.engine.begin() as connection:
            await meet_requirements(connection)
        for name, secret in kept.items():
            home.write(name, secret)
        await load_database(database, settings, dump)
        await record_operator(database, "restore_backup", {"without_key": without_key})
        if without_key:  # the admin key is among what could not be opened
            home.write(ADMIN_KEY, admin_key := new_token())
            await add_admin_key(database, admin_key)
    return manifest


def _read(file: Path, dump: Path) -> Manifest:
    try:
        if file == PIPE:
            return unpack(sys.stdin.buffer, dump)
        with file.open("rb") as source:
            return unpack(source, dump)
    except OSError as error:
        raise SetupError(f"Cannot unpack {file}: {error.strerror}.") from None


def _secrets_to_keep(saved: dict[str, str], settings: Settings) -> dict[str, str]:
    """By their file in the home. Those that the settings give are not kept, as with `up`."""
    given = _keys(settings.needed("encryption_key")) if settings.encryption_key else None
    if saved and given and not given >= _keys(saved["encryption_key"]):
        raise SetupError(
            "EDGEWISE_ENCRYPTION_KEY is not the key of this backup, whose secrets it could not open. "
            "Set it as the installation that made the backup had it, or unset it."
        )
    home = Home(settings.home)
    secrets = {
        file: saved[name]
        for name, file in _FILES.items()
        if name in saved and (name == _ADMIN_SETTING or getattr(settings, name) is None)
    }
    for file, secret in secrets.items():
        if home.read(file) not in (None, secret):
            raise SetupError(
                f"{home.folder / file} belongs to another installation. Set EDGEWISE_HOME to a new folder."
            )
    return secrets


def _keys(setting: str) -> set[str]:
    return {key.strip() for key in setting.split(",")}
