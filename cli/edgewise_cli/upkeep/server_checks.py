"""What doctor asks the servers that the settings name."""

import asyncio
from collections.abc import AsyncIterator

import httpx
from redis.exceptions import RedisError
from sqlalchemy import text

from edgewise_cli.upkeep.access import SCHEMAS, connected
from edgewise_cli.upkeep.findings import Finding
from edgewise_cli.upkeep.inspection import stored_revisions, unreadable_secrets
from edgewise_platform.database import Database
from edgewise_platform.events import connect_redis
from edgewise_platform.migrations import refuse_if_newer, revisions
from edgewise_platform.migrations.requirements import ITERATIVE_SCANS_SINCE, meet_requirements, release_of
from edgewise_platform.settings import Settings, SetupError

_SECONDS = 10
_SERVER = text("""
    SELECT current_setting('server_version') AS version,
        (SELECT extversion FROM pg_extension WHERE extname = 'vector') AS pgvector,
        'off' IN (current_setting('fsync'), current_setting('synchronous_commit')) AS may_lose_commits,
        current_setting('max_connections')::int AS most_connections,
        (SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL) AS connections
""")
_CROWDED = 0.8


async def check_database(settings: Settings) -> AsyncIterator[Finding]:
    try:
        async with connected(settings) as database:
            yield await _check_server(database)
            yield await _check_schemas(database)
            if settings.encryption_key:
                yield await _check_key(database, settings)
    except SetupError as error:
        yield Finding("database", "error", str(error))


async def _check_server(database: Database) -> Finding:
    async with database.engine.connect() as connection:  # which rolls back
        await meet_requirements(connection)
        server = (await connection.execute(_SERVER)).one()
    if server.may_lose_commits:
        detail = "A crash may lose what was acknowledged. Turn on fsync and synchronous_commit."
        return Finding("database", "warning", detail)
    if release_of(server.pgvector) < ITERATIVE_SCANS_SINCE:
        detail = (
            f"With pgvector {server.pgvector}, search compares every row, which is slow in a large library. "
            "Install 0.8 or later, and run: ALTER EXTENSION vector UPDATE;"
        )
        return Finding("database", "warning", detail)
    in_use = f"{server.connections} of {server.most_connections} connections are in use."
    if server.connections > _CROWDED * server.most_connections:
        return Finding("database", "warning", f"{in_use} Raise max_connections.")
    return Finding("database", "ok", f"PostgreSQL {server.version} with pgvector {server.pgvector}. {in_use}")


async def _check_schemas(database: Database) -> Finding:
    stored = await stored_revisions(database)
    try:
        for schema, revision in stored.items():
            refuse_if_newer(schema, revision)
    except SetupError as error:
        return Finding("schemas", "error", str(error))
    if behind := [schema for schema in SCHEMAS if stored.get(schema) != revisions(schema)[-1]]:
        detail = f"Not up to date: {', '.join(behind)}. A start, or `edgewise migrate`, sees to it."
        return Finding("schemas", "warning", detail)
    return Finding("schemas", "ok", "All are up to date.")


async def _check_key(database: Database, settings: Settings) -> Finding:
    if count := await unreadable_secrets(database, settings):
        detail = f"It does not open {count} of the stored secrets. Add their key to EDGEWISE_ENCRYPTION_KEY."
        return Finding("encryption_key", "error", detail)
    return Finding("encryption_key", "ok", "It opens every stored secret.")


async def check_redis(settings: Settings) -> Finding:
    try:
        async with asyncio.timeout(_SECONDS), connect_redis(settings) as redis:
            await redis.ping()
    except (RedisError, OSError, ValueError) as error:
        return Finding("redis", "error", f"Cannot connect ({_cause(error)}). Check EDGEWISE_REDIS_URL.")
    return Finding("redis", "ok", "It answers.")


async def check_services(url: str) -> Finding:
    try:
        async with httpx.AsyncClient(timeout=_SECONDS, trust_env=False) as http:
            reply = await http.get(f"{url.rstrip('/')}/ready")
        if not reply.is_success:
            return Finding("services", "error", reply.json()["detail"])
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError) as error:
        return Finding("services", "error", f"No Edgewise answers at {url} ({_cause(error)}).")
    return Finding("services", "ok", f"All are ready at {url}.")


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
