"""Brings one service's schema up to date. Each has its own Alembic history, in its `migrations` folder."""

import re
from importlib.resources import files

from sqlalchemy import exc, text
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.schema import CreateSchema

from edgewise_platform.database import Database
from edgewise_platform.migrations.requirements import is_denial, meet_requirements
from edgewise_platform.settings import Settings, SetupError

_LOCK = text("SELECT pg_advisory_xact_lock(hashtext('edgewise.migrations'))")
_FILE = re.compile(r"r(\d{4})_\w+\.py")


def revisions(schema: str) -> list[str]:
    """Oldest first. They are read from the files' names, so that a usual start need not load Alembic."""
    names = (file.name for file in (files(f"edgewise_{schema}") / "migrations").iterdir())
    return sorted(match[1] for match in map(_FILE.fullmatch, names) if match)


async def stored_revision(connection: AsyncConnection, schema: str) -> str | None:
    table = f"{schema}.alembic_version"
    if not await connection.scalar(text("SELECT to_regclass(:table) IS NOT NULL"), {"table": table}):
        return None
    revision: str | None = await connection.scalar(text(f"SELECT version_num FROM {table}"))  # noqa: S608 - ours
    return revision


def refuse_if_newer(schema: str, revision: str | None) -> None:
    if revision is not None and revision not in revisions(schema):
        raise SetupError(f"The {schema} data was written by a newer Edgewise. Upgrade this one.")


async def migrate(database: Database, schema: str, settings: Settings) -> bool:
    """Whether there was anything to do. Safe to call from several processes at once."""
    try:
        async with database.engine.begin() as connection:
            await connection.execute(_LOCK)
            if (stored := await stored_revision(connection, schema)) == revisions(schema)[-1]:
                return False
            refuse_if_newer(schema, stored)
            await meet_requirements(connection)
            from edgewise_platform.migrations.upgrading import upgrade  # noqa: PLC0415 - seldom needed

            await connection.execute(CreateSchema(schema, if_not_exists=True))
            await connection.run_sync(upgrade, schema, settings)
            return True
    except exc.DBAPIError as error:
        if not is_denial(error):
            raise
        raise SetupError(
            f"PostgreSQL refused this user ({error.orig and error.orig.__cause__}). "
            f"EDGEWISE_DATABASE_URL must name the user who owns the schema {schema}."
        ) from None
