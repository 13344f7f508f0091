"""Runs Alembic on one schema."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from edgewise_platform.settings import Settings


def alembic_config(schema: str, connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection, "schema": schema})
    folders = {
        "script_location": files(__package__),
        "version_locations": files(f"edgewise_{schema}") / "migrations",
    }
    for option, folder in folders.items():
        config.set_main_option(option, str(folder).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    return config


def upgrade(connection: Connection, schema: str, settings: Settings) -> None:
    config = alembic_config(schema, connection)
    config.attributes["settings"] = settings
    command.upgrade(config, "head")
