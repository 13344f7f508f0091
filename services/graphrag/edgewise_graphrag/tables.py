from datetime import datetime
from typing import Any
from uuid import UUID

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import Column, Computed
from sqlalchemy.dialects.postgresql import TSVECTOR
from sqlmodel import Field, SQLModel

from edgewise_core.values import JsonObject
from edgewise_platform.database import json_column, schema_metadata, text_column, time_column

METADATA = schema_metadata("graphrag")


class _Row(SQLModel):
    metadata = METADATA

    tenant_id: UUID = Field(primary_key=True)


class CursorRow(_Row, table=True):
    """How far one workflow has been indexed."""

    __tablename__ = "cursors"

    workflow_id: str = text_column(primary_key=True)
    version: int = 0
    """Its facts are stored, so it can be searched by words."""
    embedded_version: int = 0
    """Its texts are embedded too, by the model named here."""
    embedded_by: str | None = text_column(default=None)
    failures: int = 0
    error: str | None = text_column(default=None)
    retry_at: datetime | None = time_column(default=None)


class FactRow(_Row, table=True):
    """A node, an edge or a whole workflow, for as many versions as it stayed the same."""

    __tablename__ = "facts"

    workflow_id: str = text_column(primary_key=True)
    kind: str = text_column(primary_key=True)
    key: str = text_column(primary_key=True)
    from_version: int = Field(primary_key=True)
    until_version: int | None = None
    """The first version in which it no longer holds."""
    valid_from: datetime = time_column()
    valid_until: datetime | None = time_column(default=None)
    fingerprint: bytes
    text_digest: bytes
    relation_type: str | None = text_column()
    confidence: float | None
    detail: JsonObject = json_column()


class TextRow(_Row, table=True):
    """Each distinct text is embedded once, however many facts share it."""

    __tablename__ = "texts"

    digest: bytes = Field(primary_key=True)
    text: str = text_column()
    words: Any = Field(
        default=None, sa_column=Column(TSVECTOR, Computed("to_tsvector('english', text)"), nullable=False)
    )
    model: str | None = text_column(default=None)
    embedding: Any = Field(default=None, sa_column=Column(VECTOR))
