"""Brings one service's schema up to date. Each has its own Alembic history, in its `migrations` folder."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from sqlalchemy import Connection, text
from sqlalchemy.schema import CreateSchema

from edgewise_platform.database import Database
from edgewise_platform.settings import SetupError

_LOCK = text("SELECT pg_advisory_xact_lock(hashtext('edgewise.migrations'))")


def alembic_config(schema: str, connection: Connection) -> Config:
    config = Config(attributes={"connection": connection, "schema": schema})
    folders = {
        "script_location": files(__name__),
        "version_locations": files(f"edgewise_{schema}") / "migrations",
    }
    for option, folder in folders.items():
        config.set_main_option(option, str(folder).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    return config


async def migrate(database: Database, schema: str) -> None:
    """Safe to call from several processes at once."""
    async with database.engine.begin() as connection:
        await connection.execute(_LOCK)
        await connection.execute(CreateSchema(schema, if_not_exists=True))
        try:
            await connection.run_sync(lambda sync: command.upgrade(alembic_config(schema, sync), "head"))
        except CommandError as error:
            if not isinstance(error.__cause__, ResolutionError):
                raise
            raise SetupError(
                f"The {schema} data was written by a newer Edgewise. Upgrade this one."
            ) from error
