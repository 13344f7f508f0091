from datetime import datetime
from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field

from edgewise_executor.store.schema import Row
from edgewise_platform.database import text_column, time_column


class CallbackRow(Row, table=True):
    __tablename__ = "callbacks"
    __table_args__ = (
        Index("callbacks_by_run", "run_id", "id"),
        Index("callbacks_due", "next_attempt_at", postgresql_where=text("next_attempt_at IS NOT NULL")),
    )

    id: UUID = Field(primary_key=True)
    run_id: UUID = Field(foreign_key="runs.id", ondelete="CASCADE")
    tenant_id: UUID
    type: str = text_column()
    url: str = text_column()
    body: bytes
    attempts: int = 0
    next_attempt_at: datetime | None = time_column()
    """Null once it is delivered or given up."""
    delivered_at: datetime | None = time_column(default=None)
    last_error: str | None = text_column(default=None)


class SigningKeyRow(Row, table=True):
    __tablename__ = "signing_keys"

    tenant_id: UUID = Field(primary_key=True)
    sealed: bytes
