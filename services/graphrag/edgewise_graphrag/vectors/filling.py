"""Gives stored texts the vectors that they lack."""

from sqlalchemy import ColumnElement, bindparam, func, inspect, update
from sqlmodel import col

from edgewise_graphrag.sql import fetch, pick
from edgewise_graphrag.tables import ChunkRow, TextRow
from edgewise_graphrag.vectors.encoder import Encoder
from edgewise_platform.database import Database

_TEXTS_AT_ONCE = 32
_LONGEST_FACT = 2000
"""The rest of a decision table's text is found by its words alone."""


async def embed_missing(
    database: Database, encoder: Encoder, rows: type[TextRow | ChunkRow], which: ColumnElement[bool]
) -> None:
    """Each batch is kept as it is done, so an interruption loses little."""
    key = list(inspect(rows).primary_key)
    text = func.left(rows.text, _LONGEST_FACT).label("text") if rows is TextRow else rows.text
    lacking = pick(*key, text).where(which, col(rows.model).is_distinct_from(encoder.name))
    missing = await fetch(database, lacking.order_by(*key))
    store = update(key[0].table).where(*(column == bindparam(f"its_{column.name}") for column in key))
    for start in range(0, len(missing), _TEXTS_AT_ONCE):
        batch = missing[start : start + _TEXTS_AT_ONCE]
        vectors = await encoder.encode([row.text for row in batch])
        changes = [
            {f"its_{column.name}": getattr(row, column.name) for column in key}
            | {"model": encoder.name, "embedding": vector}
            for row, vector in zip(batch, vectors, strict=True)
        ]
        async with database.engine.begin() as connection:
            await connection.execute(store, changes)
