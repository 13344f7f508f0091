"""Queries of plain columns, of which SQLModel's own `select` types only four."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import sqlalchemy
from sqlalchemy.engine import AdaptedConnection
from sqlalchemy.pool import ConnectionPoolEntry

from edgewise_platform.database import Database

Query: TypeAlias = sqlalchemy.Select[*tuple[Any, ...]]
Record: TypeAlias = sqlalchemy.Row[*tuple[Any, ...]]

_AFRESH = "SET plan_cache_mode = force_custom_plan"
_IN_BULK = {
    "jit": "off",
    "work_mem": "64MB",
    "statement_timeout": "20s",
    "max_parallel_workers_per_gather": "0",
}
QUERY_CANCELED = "57014"


def pick(*columns: Any) -> Query:  # noqa: ANN401 - a model's attributes are typed as their values
    return sqlalchemy.select(*columns)


def plan_each_query_afresh(database: Database) -> None:
    """A filter may pass half of the facts or a handful, so no one plan suits a prepared statement."""

    def prepare(connection: AdaptedConnection, entry: ConnectionPoolEntry, _: object) -> None:
        if not entry.info.get(_AFRESH):
            connection.run_async(lambda driver: driver.execute(_AFRESH))
            entry.info[_AFRESH] = True

    sqlalchemy.event.listen(database.engine.sync_engine, "checkout", prepare)


async def fetch(database: Database, query: Query) -> Sequence[Record]:
    async with database.session() as session:
        return (await (await session.connection()).execute(query)).all()


async def fetch_in_bulk(database: Database, *queries: Query) -> list[Sequence[Record]]:
    """For queries that hash whole sets. Each may take a few seconds, and then fails with QUERY_CANCELED."""
    async with database.engine.begin() as connection:
        settings = (
            sqlalchemy.func.set_config(name, value, sqlalchemy.true()) for name, value in _IN_BULK.items()
        )
        await connection.execute(pick(*settings))
        return [(await connection.execute(query)).all() for query in queries]
