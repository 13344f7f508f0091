from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger, ForeignKeyConstraint, Index, UniqueConstraint, text
from sqlmodel import Field

from edgewise_executor.store.schema import Row
from edgewise_platform.database import text_column, time_column


class FileRow(Row, table=True):
    __tablename__ = "files"
    __table_args__ = (
        UniqueConstraint("tenant_id", "key"),
        Index("files_by_run", "tenant_id", "run_id", postgresql_where=text("run_id IS NOT NULL")),
    )

    tenant_id: UUID = Field(primary_key=True)
    file_id: UUID = Field(primary_key=True)
    """Ids rise with time."""
    run_id: UUID | None
    """No foreign key, as a report or an archive outlives its run."""
    key: str | None = text_column()
    """Names the step that made it."""
    name: str = text_column()
    media_type: str = text_column()
    size: int = Field(sa_type=BigInteger)
    sha256: str = text_column()
    created_at: datetime = time_column()
    is_sensitive: bool | None = None
    """A run with sensitive fields made it, or was given it in one."""
    content: bytes


class FileReferenceRow(Row, table=True):
    """A run that retention has deleted made the file or was given it. Its reference still erases the file."""

    __tablename__ = "file_references"
    __table_args__ = (
        ForeignKeyConstraint(
            ["tenant_id", "file_id"],
            ["executor.files.tenant_id", "executor.files.file_id"],
            ondelete="CASCADE",
        ),
        Index("file_references_by_reference", "tenant_id", "reference"),
    )

    tenant_id: UUID = Field(primary_key=True)
    file_id: UUID = Field(primary_key=True)
    workflow_id: str = text_column(primary_key=True)
    reference: str = text_column(primary_key=True)
