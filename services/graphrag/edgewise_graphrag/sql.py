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
