from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, SQLModel

from edgewise_platform.database import schema_metadata, text_column, time_column

METADATA = schema_metadata("reasoner")


class _Row(SQLModel):
    metadata = METADATA

    tenant_id: UUID = Field(primary_key=True)


class ModelRow(_Row, table=True):
    """What has been learnt from a tenant's workflows. It can always be learnt again."""

    __tablename__ = "models"

    history: str = text_column()
    """A fingerprint of the workflows and versions that it was learnt from."""
    edition: str = text_column()
    """A digest of the code that learnt it. No other code uses it."""
    workflows: int
    edges: int
    learnt_at: datetime = time_column()
    content: bytes | None
    """None if no workflow had edges to learn from."""


class VerdictRow(_Row, table=True):
    """The latest word on one suggested edge of one workflow."""

    __tablename__ = "verdicts"
    __table_args__ = (Index("verdicts_by_type", "tenant_id", "source_type", "target_type"),)

    workflow_id: str = text_column(primary_key=True)
    source: str = text_column(primary_key=True)
    target: str = text_column(primary_key=True)
    is_accepted: bool
    source_type: str = text_column()
    target_type: str = text_column()
    source_title: int = Field(sa_type=BigInteger)
    """The code of its words."""
    target_title: int = Field(sa_type=BigInteger)
    given_by: str = text_column()
    given_at: datetime = time_column()


class DismissalRow(_Row, table=True):
    """A finding that reviews of one workflow leave out. Its id holds none of the canvas's text."""

    __tablename__ = "dismissals"

    workflow_id: str = text_column(primary_key=True)
    finding_id: str = text_column(primary_key=True)
