from datetime import datetime
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from edgewise_core.values import JsonObject
from edgewise_platform.database import json_column, schema_metadata, text_column, time_column
from edgewise_platform.model_usage import usage_table
from edgewise_platform.web.idempotency import idempotency_table

METADATA = schema_metadata("assistant")
IDEMPOTENCY_KEYS = idempotency_table(METADATA)
USAGE = usage_table(METADATA)


class _Row(SQLModel):
    metadata = METADATA


class _Owned(_Row):
    id: UUID = Field(primary_key=True)
    tenant_id: UUID
    owner: str = text_column()
    created_at: datetime = time_column()
    usage: JsonObject = json_column()


class ChatRow(_Owned, table=True):
    __tablename__ = "conversations"
    __table_args__ = (Index("conversations_by_owner", "tenant_id", "owner", "id"),)

    title: str | None = text_column(default=None)
    workflow_id: str | None = text_column(default=None)


class TurnRow(_Row, table=True):
    __tablename__ = "turns"

    conversation_id: UUID = Field(
        primary_key=True, foreign_key="assistant.conversations.id", ondelete="CASCADE"
    )
    number: int = Field(primary_key=True)
    record: JsonObject = json_column()
    """The turn, as the API shows it."""
    held_until: datetime | None = time_column(default=None)
    """The process that runs the turn keeps moving this on. Null once the turn has ended."""
    is_cancelled: bool = False


class DraftRow(_Owned, table=True):
    __tablename__ = "drafts"
    __table_args__ = (Index("drafts_by_owner", "tenant_id", "owner", "id"),)

    file_id: UUID
    revision: int
    remarks: list[str] = json_column()
    """The notes and feedback so far."""
    reading: JsonObject = json_column()
    """The model's latest answer."""
    canvas: JsonObject = json_column()
    diagnostics: list[JsonObject] = json_column()
    workflow_id: str | None = text_column(default=None)
