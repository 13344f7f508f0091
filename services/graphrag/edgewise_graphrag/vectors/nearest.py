"""Nearest neighbours among the rows that pass a filter."""

import math
from collections.abc import Sequence

import numpy as np
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import ColumnElement, Float, LargeBinary, cast, column, func, literal, literal_column, text
from sqlalchemy.orm import class_mapper
from sqlmodel import col, select

from edgewise_graphrag.sql import Query, Record, pick
from edgewise_graphrag.tables import INDEXED_DIMENSIONS, Searchable
from edgewise_graphrag.vectors.encoder import Vectors
from edgewise_platform.database import Database, Session
from edgewise_platform.migrations.requirements import ITERATIVE_SCANS_SINCE

_ALWAYS_SCANNED = 3000
_COST_OF_AN_INDEXED_ROW = 4
"""As a multiple of what it costs to compare one in a scan."""
_INDEX_SETTINGS = {
    "hnsw.ef_search": "400",
    "hnsw.iterative_scan": "relaxed_order",
    "hnsw.max_scan_tuples": "50000",
    "hnsw.scan_mem_multiplier": "8",
    "enable_sort": "off",  # which leaves the planner only the index, however stale its statistics
    "jit": "off",
}
_CAN_SCAN_ITERATIVELY = text(
    "(SELECT string_to_array(extversion, '.')::int[] FROM pg_extension WHERE extname = 'vector') >= :since"
).bindparams(since=ITERATIVE_SCANS_SINCE)


def distance(table: type[Searchable], vector: Vectors) -> ColumnElement[float]:
    return col(table.embedding).op("<=>", return_type=Float)(cast(literal(vector, HALFVEC), HALFVEC))


def _indexed_distance(table: type[Searchable], vector: Vectors) -> ColumnElement[float]:
    # Constants and not parameters, or a prepared statement would not match the index.
    start = func.subvector(table.embedding, literal_column("1"), literal_column(str(INDEXED_DIMENSIONS)))
    asked = cast(literal(vector[:INDEXED_DIMENSIONS], HALFVEC), HALFVEC)
    return cast(start, HALFVEC(INDEXED_DIMENSIONS)).op("<=>", return_type=Float)(asked)


def packed(table: type[Searchable]) -> ColumnElement[bytes]:
    """A vector in binary, which is read many times faster than its text."""
    return func.halfvec_send(table.embedding, type_=LargeBinary)


def unpacked(vector: bytes) -> Vectors:
    return np.frombuffer(vector, ">f2", offset=4).astype(np.float32)


async def are_few(session: Session, table: type[Searchable], rows: Query, count: int) -> bool:
    """Whether comparing each of the rows costs less than reading the index until `count` have passed.

    Of `n` rows, that takes `count * indexed / n` entries, where every tenant's count as indexed.
    """
    name = class_mapper(table).tables[0].fullname
    size = select(column("reltuples", Float)).select_from(text("pg_class"))
    indexed = (await session.exec(size.where(column("oid") == func.to_regclass(name)))).one()
    most = max(_ALWAYS_SCANNED, math.isqrt(_COST_OF_AN_INDEXED_ROW * count * max(int(indexed), 0)))
    beyond = rows.with_only_columns(literal(1), maintain_column_froms=True).offset(most).limit(1)
    return await (await session.connection()).scalar(beyond) is None


async def by_index(
    database: Database, table: type[Searchable], rows: Query, vector: Vectors, count: int
) -> Sequence[Record] | None:
    """Approximately the nearest rows. None if the index cannot give that many, so that a scan must."""
    async with database.engine.begin() as connection:
        settings = (
            func.set_config(name, value, literal(value=True)) for name, value in _INDEX_SETTINGS.items()
        )
        if not (await connection.execute(pick(*settings).where(_CAN_SCAN_ITERATIVELY))).first():
            return None
        found = (await connection.execute(rows.order_by(_indexed_distance(table, vector)).limit(count))).all()
    return found if len(found) == count else None
