from datetime import datetime
from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from edgewise_core.values import JsonObject
from edgewise_platform.database import json_column, schema_metadata, text_column, time_column
from edgewise_platform.web.idempotency import idempotency_table

METADATA = schema_metadata("executor")
IDEMPOTENCY_KEYS = idempotency_table(METADATA)


class _Row(SQLModel):
    metadata = METADATA


class RunRow(_Row, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_workflow", "tenant_id", "workflow_id", "id"),
        Index("runs_by_reference", "tenant_id", "reference", postgresql_where=text("reference IS NOT NULL")),
    )

    id: UUID = Field(primary_key=True)
    """Ids rise with time."""
    tenant_id: UUID
    workflow_id: str = text_column()
    version: int
    pins: JsonObject = json_column()
    reference: str | None = text_column()
    started_by: str = text_column()
    key_id: UUID | None
    started_at: datetime = time_column()
    finished_at: datetime | None = time_column()
    inputs: JsonObject = json_column()
    status: str = text_column()
    outcome: str | None = text_column()
    output: JsonObject | None = json_column()
    error: JsonObject | None = json_column()
    path: list[str] = json_column()
