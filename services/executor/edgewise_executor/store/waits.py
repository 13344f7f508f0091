from datetime import datetime
from uuid import UUID

from sqlalchemy import Index, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.types import Text
from sqlmodel import Column, Field

from edgewise.models.runs import Wait
from edgewise_core.values import JsonObject
from edgewise_executor.store.schema import Row
from edgewise_platform.database import json_column, text_column, time_column

WITHDRAWN = "withdrawn"


class WaitRow(Row, table=True):
    __tablename__ = "waits"
    __table_args__ = (
        Index("waits_by_run", "run_id", "id"),
        Index("open_waits", "tenant_id", "id", postgresql_where=text("closed_as IS NULL")),
        Index("open_waits_by_run", "run_id", postgresql_where=text("closed_as IS NULL")),
    )

    id: UUID = Field(primary_key=True)
    run_id: UUID = Field(foreign_key="runs.id", ondelete="CASCADE")
    tenant_id: UUID
    workflow_id: str = text_column()
    approvers: list[str] = Field(sa_column=Column(ARRAY(Text), nullable=False))
    starters: list[str] = Field(sa_column=Column(ARRAY(Text), nullable=False))
    deadline: datetime | None = time_column()
    shown: JsonObject = json_column()
    """The wait as the API gives it."""
    closed_as: str | None = text_column()
    """Its outcome, or `withdrawn`."""

    def as_wait(self) -> Wait:
        return Wait.model_validate(self.shown | {"starters": self.starters})
