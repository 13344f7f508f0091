from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from edgewise_cli.upkeep.access import SCHEMAS
from edgewise_platform.database import Database
from edgewise_platform.migrations import revisions
from edgewise_platform.migrations.upgrading import alembic_config
from edgewise_platform.settings import Settings


@pytest.mark.parametrize("schema", SCHEMAS)
async def test_the_migrations_build_what_the_tables_declare(installation, schema):
    def differences(connection):
        options = {
            "include_schemas": True,
            "version_table_schema": schema,
            "include_name": lambda name, kind, _: kind != "schema" or name == schema,
        }
        import_module(f"edgewise_{schema}.app")  # which declares the tables of its features
        declared = import_module(f"edgewise_{schema}.tables").METADATA
        return compare_metadata(MigrationContext.configure(connection, opts=options), declared)

    database = Database(Settings(database_url=installation.service_settings["EDGEWISE_DATABASE_URL"]))
    try:
        async with database.engine.connect() as connection:
            assert await connection.run_sync(differences) == []
    finally:
        await database.engine.dispose()


@pytest.mark.parametrize("schema", SCHEMAS)
def test_the_names_of_the_files_give_alembics_history(schema):
    history = ScriptDirectory.from_config(alembic_config(schema)).walk_revisions()
    assert [step.revision for step in history] == revisions(schema)[::-1]


def test_data_from_a_newer_release_is_refused(installation):
    [(current,)] = installation.sql("SELECT version_num FROM reasoner.alembic_version")
    installation.sql("UPDATE reasoner.alembic_version SET version_num = 'future'")
    try:
        done = installation.command("serve", "reasoner", "--port=0", **installation.service_settings)
    finally:
        installation.sql("UPDATE reasoner.alembic_version SET version_num = $1", current)
    assert (done.returncode, "written by a newer Edgewise" in done.stderr) == (1, True)
