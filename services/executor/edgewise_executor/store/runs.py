from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import ARRAY, ColumnElement, Index, Uuid, any_, literal, text
from sqlmodel import Field

from edgewise_core.values import Json, JsonObject
from edgewise_executor.store.schema import Row
from edgewise_platform.database import json_column, text_column, time_column

PENDING = "pending"


def is_among(column: object, ids: Collection[UUID]) -> ColumnElement[bool]:
    """Unlike `in_`, for any number of them."""
    return any_(literal(list(ids), ARRAY(Uuid))) == column


class RunRow(Row, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_workflow", "tenant_id", "workflow_id", "id"),
        Index("runs_by_reference", "tenant_id", "reference", postgresql_where=text("reference IS NOT NULL")),
        Index("runs_by_origin", "retry_of", unique=True, postgresql_where=text("retry_of IS NOT NULL")),
        Index(
            "runs_by_conversation",
            "tenant_id",
            "conversation_id",
            postgresql_where=text("conversation_id IS NOT NULL"),
        ),
        Index(
            "runs_by_rollout",
            "tenant_id",
            "workflow_id",
            "rollout",
            "id",
            postgresql_where=text("rollout IS NOT NULL"),
        ),
        Index(
            "runs_to_compare",
            "id",
            postgresql_where=text(f"verdict = '{PENDING}' AND finished_at IS NOT NULL"),
        ),
        Index("runs_erased", "erased_at", postgresql_where=text("erased_at IS NOT NULL")),
        Index("runs_active", "tenant_id", "id", postgresql_where=text("is_active")),
        Index("runs_driven", "tenant_id", "executor_id", postgresql_where=text("executor_id IS NOT NULL")),
    )

    id: UUID = Field(primary_key=True)
    """Ids rise with time."""
    tenant_id: UUID
    workflow_id: str = text_column()
    version: int
    pins: JsonObject = json_column()
    reference: str | None = text_column()
    conversation_id: str | None = text_column()
    """Set only if the run may change what its conversation remembers."""
    started_by: str = text_column()
    key_id: UUID | None
    started_at: datetime = time_column()
    finished_at: datetime | None = time_column()
    inputs: JsonObject = json_column()
    setup: JsonObject = json_column()
    """Its unusual part. `setups.setup_of` gives the whole."""
    is_dry: bool
    callback_url: str | None = text_column()
    retry_of: UUID | None
    status: str = text_column()
    outcome: str | None = text_column()
    output: JsonObject | None = json_column()
    error: JsonObject | None = json_column()
    path: list[str] = json_column()
    usage: dict[str, int] = json_column()
    fired: list[Json] | None = json_column()
    """Once it has ended, how often each rule of a decision table fired."""
    activations: int
    """How often it has needed a driver."""
    is_active: bool
    """The last of those is queued or under way."""
    executor_id: str | None = text_column()
    """The one that drives it. An active run that has none is in DBOS's queue."""
    rollout: int | None = None
    """The number of the one that was under way when it began."""
    verdict: str | None = text_column(default=None)
    """Of its replay through that rollout's other version. Null if it cannot be compared."""
    erased_at: datetime | None = time_column(default=None)

    @property
    def is_under_way(self) -> bool:
        """It will go on without a person."""
        return self.is_active or self.status == "running"

    @property
    def first_id(self) -> UUID:
        """Its own, or for a retry that of the first run."""
        return UUID(self.setup["context"]["run_id"]) if self.retry_of else self.id


class JournalRow(Row, table=True):
    __tablename__ = "journal"

    run_id: UUID = Field(primary_key=True, foreign_key="runs.id", ondelete="CASCADE")
    number: int = Field(primary_key=True)
    """From 1, with no gaps. So a writer who has missed an entry collides with it."""
    entry: JsonObject = json_column()
