"""Tokens by tenant, day and model. Each service that spends them counts them in its own schema."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import BigInteger, Boolean, Column, Date, MetaData, Row, Table, Text, Uuid, literal, union_all
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import func, select

from edgewise.models.usage import Spending, Usage
from edgewise_platform.database import Database, schema_metadata


def usage_table(metadata: MetaData) -> Table:
    """Kept apart from runs and conversations, so that it outlives them."""
    return Table(
        "model_usage",
        metadata,
        Column("tenant_id", Uuid, primary_key=True),
        Column("day", Date, primary_key=True),
        Column("model", Text, primary_key=True),
        Column("is_shared", Boolean, primary_key=True),
        *(Column(name, BigInteger, nullable=False) for name in Spending.model_fields),
    )


_BY_SOURCE: Mapping[str, Table] = {
    "runs": usage_table(schema_metadata("executor")),
    "assistant": usage_table(schema_metadata("assistant")),
    "search": usage_table(schema_metadata("graphrag")),
}


async def count_call(
    database: Database, table: Table, tenant_id: UUID, model: str, usage: Usage, *, is_shared: bool
) -> None:
    counts = usage.model_dump() | {"calls": 1}
    key = {"tenant_id": tenant_id, "day": datetime.now(UTC).date(), "model": model, "is_shared": is_shared}
    row = insert(table).values(key | counts)
    sums = {name: table.c[name] + row.excluded[name] for name in counts}
    async with database.session() as session:
        await session.exec(row.on_conflict_do_update(index_elements=list(key), set_=sums))


async def tokens_today(database: Database, table: Table, tenant_id: UUID) -> int:
    query = select(func.sum(table.c.total_tokens)).where(
        table.c.tenant_id == tenant_id, table.c.day == datetime.now(UTC).date()
    )
    async with database.session() as session:
        return int((await session.exec(query)).one() or 0)


async def counts_between(database: Database, tenant_id: UUID, since: date, until: date) -> Sequence[Row[Any]]:
    """The rows of every service, each with its `source`."""
    queries = (
        table.select()
        .add_columns(literal(source).label("source"))
        .where(table.c.tenant_id == tenant_id, table.c.day.between(since, until))
        for source, table in _BY_SOURCE.items()
    )
    async with database.session() as session:
        return (await (await session.connection()).execute(union_all(*queries))).all()
