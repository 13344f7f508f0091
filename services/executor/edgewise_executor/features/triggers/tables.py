from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger, Index, text
from sqlmodel import Field

from edgewise_core.values import JsonObject
from edgewise_executor.store.schema import Row
from edgewise_platform.database import json_column, text_column, time_column


class TriggerRow(Row, table=True):
    __tablename__ = "triggers"
    __table_args__ = (
        Index("triggers_by_workflow", "tenant_id", "workflow_id", "id"),
        Index("triggers_due", "next_run_at", postgresql_where=text("next_run_at IS NOT NULL")),
    )

    id: UUID = Field(primary_key=True)
    tenant_id: UUID
    workflow_id: str = text_column()
    kind: str = text_column()
    cron: str | None = text_column()
    time_zone: str | None = text_column()
    token_digest: bytes | None = Field(unique=True)
    inputs: JsonObject = json_column()
    wait: bool
    signature: JsonObject | None = json_column(default=None)
    id_header: str | None = text_column(default=None)
    callback_url: str | None = text_column()
    created_by: str = text_column()
    created_at: datetime = time_column()
    next_run_at: datetime | None = time_column()
    last_error: str | None = text_column(default=None)
    missed_count: int = Field(default=0, sa_type=BigInteger)
    missed: list[JsonObject] = json_column(default_factory=list)
