"""Queries of plain columns, of which SQLModel's own `select` types only four."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import sqlalchemy

from edgewise_platform.database import Database

Query: TypeAlias = sqlalchemy.Select[*tuple[Any, ...]]
Record: TypeAlias = sqlalchemy.Row[*tuple[Any, ...]]


def pick(*columns: Any) -> Query:  # noqa: ANN401 - a model's attributes are typed as their values
    return sqlalchemy.select(*columns)


async def fetch(database: Database, query: Query) -> Sequence[Record]:
    async with database.session() as session:
        return (await (await session.connection()).execute(query)).all()
