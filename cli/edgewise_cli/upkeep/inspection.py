"""Questions about a database that doctor and the backups both ask."""

from sqlalchemy import text

from edgewise_cli.upkeep.access import SCHEMAS
from edgewise_core.values import NodeFailure
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.migrations import stored_revision
from edgewise_platform.settings import Settings


async def stored_revisions(database: Database) -> dict[str, str]:
    """Of the schemas that exist."""
    async with database.engine.connect() as connection:
        found = {schema: await stored_revision(connection, schema) for schema in SCHEMAS}
    return {schema: revision for schema, revision in found.items() if revision}


async def server_major(database: Database) -> int:
    async with database.engine.connect() as connection:
        return int(await connection.scalar(text("SHOW server_version_num"))) // 10_000


async def unreadable_secrets(database: Database, settings: Settings) -> int:
    """How many of the stored secrets the encryption key does not open."""
    async with database.engine.connect() as connection:
        if not await stored_revision(connection, "executor"):
            return 0
        secrets = await connection.scalars(text("SELECT sealed FROM executor.secrets"))
    cipher, count = Cipher(settings), 0
    for sealed in secrets:
        try:
            cipher.open(sealed)
        except NodeFailure:
            count += 1
    return count
