"""What Edgewise needs of a PostgreSQL server, and of its user there."""

import asyncpg
from sqlalchemy import exc, text
from sqlalchemy.ext.asyncio import AsyncConnection

from edgewise_platform.settings import SetupError

_OLDEST_PGVECTOR = [0, 7]
"""The first with `halfvec`."""
ITERATIVE_SCANS_SINCE = [0, 8]
_SERVER = text("""
    SELECT current_setting('server_encoding') AS encoding,
        quote_ident(current_user) AS account, quote_ident(current_database()) AS database,
        has_database_privilege(current_database(), 'CREATE') AS may_create,
        pg_is_in_recovery() AS is_standby,
        installed_version, default_version, to_regtype('vector') IS NOT NULL AS finds_pgvector
    FROM (SELECT) AS server LEFT JOIN pg_available_extensions ON name = 'vector'
""")


def release_of(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]


async def meet_requirements(connection: AsyncConnection) -> None:
    """Adds pgvector in the connection's transaction if need be, or says what an administrator must do."""
    server = (await connection.execute(_SERVER)).one()
    pgvector = server.installed_version or server.default_version
    if server.is_standby:
        raise SetupError("This PostgreSQL is a standby. Set EDGEWISE_DATABASE_URL to the primary.")
    if server.encoding != "UTF8":
        raise SetupError(f"This database's encoding is {server.encoding}. Make one with ENCODING 'UTF8'.")
    if not pgvector:
        raise SetupError("This PostgreSQL has no pgvector. Install that extension.")
    if release_of(pgvector) < _OLDEST_PGVECTOR:
        raise SetupError(
            f"This database has pgvector {pgvector}, and Edgewise needs 0.7 or later. "
            "Install a newer one, and run: ALTER EXTENSION vector UPDATE;"
        )
    if not server.may_create:
        raise SetupError(
            f"The user {server.account} may not make schemas in this database. Have an administrator run: "
            f"GRANT CREATE ON DATABASE {server.database} TO {server.account};"
        )
    if server.installed_version and not server.finds_pgvector:
        raise SetupError(
            f"pgvector is in a schema that the user {server.account} does not search. Grant USAGE on that "
            f"schema, and add it with: ALTER ROLE {server.account} SET search_path = …;"
        )
    if not server.installed_version:
        try:
            await connection.execute(text("CREATE EXTENSION IF NOT EXISTS vector"))
        except exc.DBAPIError as error:
            if not is_denial(error):
                raise
            raise SetupError(
                f"The user {server.account} may not add pgvector. Have an administrator run this "
                f"in the database {server.database}: CREATE EXTENSION vector;"
            ) from None


def is_denial(error: exc.DBAPIError) -> bool:
    return isinstance(error.orig and error.orig.__cause__, asyncpg.InsufficientPrivilegeError)
