"""Other services read some of these columns, through `edgewise_platform.versions`."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKeyConstraint, Index, Text, false
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Field, SQLModel

from edgewise_core.values import JsonObject
from edgewise_platform.database import json_column, schema_metadata, text_column, time_column
from edgewise_platform.events import outbox_table
from edgewise_platform.web.idempotency import idempotency_table

METADATA = schema_metadata("authoring")
OUTBOX = outbox_table(METADATA)
IDEMPOTENCY_KEYS = idempotency_table(METADATA)


class _WorkflowPart(SQLModel):
    metadata = METADATA

    tenant_id: UUID = Field(primary_key=True)
    workflow_id: str = text_column(primary_key=True)


def _belongs_to_workflow() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["tenant_id", "workflow_id"], ["workflows.tenant_id", "workflows.workflow_id"]
    )


class WorkflowRow(_WorkflowPart, table=True):
    """Where a workflow or a branch stands. Its name, description, domain and tags are copies, for listing."""

    __tablename__ = "workflows"
    __table_args__ = (
        Index("workflows_by_age", "tenant_id", "created_at", "workflow_id"),
        Index("workflows_by_origin", "tenant_id", "origin_id"),
    )

    name: str = text_column(default="")
    description: str = text_column(default="")
    domain: str = text_column(default="")
    tags: list[str] = Field(default_factory=list, sa_type=ARRAY(Text))
    version: int = 0
    published_version: int | None = None
    published_pins: JsonObject | None = json_column(default=None)
    candidate: JsonObject | None = json_column(default=None)
    """The rollout that is under way."""
    require_base_version: bool = False
    require_approval: bool = Field(default=False, sa_column_kwargs={"server_default": false()})
    checks: JsonObject | None = json_column(default=None)
    positions: JsonObject | None = json_column(default=None)
    """Of the nodes that were moved since the latest version."""
    origin_id: str | None = text_column(default=None)
    """The id that it had in the file that it was imported from."""
    imported_at: datetime | None = time_column(default=None)
    created_at: datetime = time_column()
    updated_at: datetime = time_column()
    archived_at: datetime | None = time_column(default=None)
    archived_by: str | None = text_column(default=None)


class DeletionRow(_WorkflowPart, table=True):
    """Keeps an id from being used again, as pins and caches would take the newcomer for the one deleted."""

    __tablename__ = "deletions"

    deleted_at: datetime = time_column()


class VersionRow(_WorkflowPart, table=True):
    """Deleted only with its workflow, and changed only by a scrub."""

    __tablename__ = "versions"
    __table_args__ = (
        _belongs_to_workflow(),
        Index("versions_by_time", "tenant_id", "workflow_id", "created_at", unique=True),
    )

    version: int = Field(primary_key=True)
    canvas: JsonObject = json_column()
    created_at: datetime = time_column()
    created_by: str = text_column()
    written_by: str = text_column()
    key_id: UUID | None
    change_type: str = text_column()
    change_reason: str | None = text_column()
    reasoner_confidence: float | None
    summary: str = text_column()
    details: JsonObject = json_column()
    """Counts of what changed, and what led to the change."""


class ReadRow(_WorkflowPart, table=True):
    """The newest version that an editor has read."""

    __tablename__ = "reads"
    __table_args__ = (_belongs_to_workflow(),)

    reader_id: UUID = Field(primary_key=True)
    """Of a user, or of a key that has none."""
    version: int


class RelationChangeRow(_WorkflowPart, table=True):
    """One row each time that an edge is made, changed or removed; none while it stays as it is."""

    __tablename__ = "relation_changes"
    __table_args__ = (_belongs_to_workflow(),)

    edge_id: str = text_column(primary_key=True)
    workflow_version: int = Field(primary_key=True)
    operation: str = text_column()
    snapshot: JsonObject = json_column()
    fields_changed: list[str] = json_column()


class RemovedLinkRow(_WorkflowPart, table=True):
    """Two nodes that an author disconnected, and that `auto_reason` therefore leaves apart."""

    __tablename__ = "removed_links"
    __table_args__ = (_belongs_to_workflow(),)

    source: str = text_column(primary_key=True)
    target: str = text_column(primary_key=True)


class PublicationRow(_WorkflowPart, table=True):
    """Never changed or deleted."""

    __tablename__ = "publications"
    __table_args__ = (
        _belongs_to_workflow(),
        Index("publications_by_time", "tenant_id", "workflow_id", "published_at", unique=True),
    )

    number: int = Field(primary_key=True)
    version: int
    pins: JsonObject = json_column()
    published_at: datetime = time_column()
    published_by: str = text_column()
    key_id: UUID | None
    reason: str | None = text_column()
    restored_from: int | None = None


class RolloutRow(_WorkflowPart, table=True):
    """Changed only by its end. A publication ends it, so one version is live for as long as it lasts."""

    __tablename__ = "rollouts"
    __table_args__ = (_belongs_to_workflow(),)

    number: int = Field(primary_key=True)
    version: int
    pins: JsonObject = json_column()
    live_version: int
    live_pins: JsonObject = json_column()
    share: float
    started_at: datetime = time_column()
    started_by: str = text_column()
    reason: str | None = text_column()
    ended_at: datetime | None = time_column(default=None)
    ended_by: str | None = text_column(default=None)
    ended_as: str | None = text_column(default=None)
    end_reason: str | None = text_column(default=None)

    @property
    def shadow(self) -> bool:
        return not self.share


class CheckChangeRow(_WorkflowPart, table=True):
    """Never changed or deleted."""

    __tablename__ = "check_changes"
    __table_args__ = (_belongs_to_workflow(),)

    number: int = Field(primary_key=True)
    added: JsonObject = json_column()
    removed: JsonObject = json_column()
    changed_at: datetime | None = time_column()
    changed_by: str | None = text_column()
    key_id: UUID | None


class BranchRow(_WorkflowPart, table=True):
    """Its versions are those of the row of `workflows` that has its line's id, which outlives it."""

    __tablename__ = "branches"
    __table_args__ = (_belongs_to_workflow(),)

    name: str = text_column(primary_key=True)
    main_version: int
    """The latest of the main line that it holds in full."""
    clean_version: int
    """Its own latest that has nothing to merge."""
    merged_version: int | None = None
    merged_as: int | None = None
    """The version of the main line that `merged_version` led to."""
    created_at: datetime = time_column()
    created_by: str = text_column()


class ChangeRequestRow(_WorkflowPart, table=True):
    """While it is open it follows the latest version of its line, and names none."""

    __tablename__ = "change_requests"
    __table_args__ = (_belongs_to_workflow(),)

    number: int = Field(primary_key=True)
    title: str = text_column()
    description: str = text_column()
    branch: str | None = text_column()
    status: str = text_column()
    branch_version: int | None = None
    version: int | None = None
    pins: JsonObject | None = json_column(default=None)
    """Those that it was published with."""
    replaced: int | None = None
    """The number of the publication that was live then."""
    evidence: JsonObject | None = json_column(default=None)
    """Holds nothing of any run but counts."""
    created_at: datetime = time_column()
    created_by: str = text_column()


def _belongs_to_request() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["tenant_id", "workflow_id", "request"],
        [f"change_requests.{name}" for name in ("tenant_id", "workflow_id", "number")],
    )


class CommentRow(_WorkflowPart, table=True):
    __tablename__ = "comments"
    __table_args__ = (_belongs_to_request(),)

    request: int = Field(primary_key=True)
    number: int = Field(primary_key=True)
    text: str = text_column()
    pointer: str | None = text_column()
    revision: str = text_column()
    created_at: datetime = time_column()
    created_by: str = text_column()


class ApprovalRow(_WorkflowPart, table=True):
    __tablename__ = "approvals"
    __table_args__ = (_belongs_to_request(),)

    request: int = Field(primary_key=True)
    user_id: UUID = Field(primary_key=True)
    revision: str = text_column(primary_key=True)
    created_at: datetime = time_column()
    created_by: str = text_column()


class ActivityRow(SQLModel, table=True):
    """One version of a tenant's activity. Never changed or deleted."""

    __tablename__ = "activities"
    metadata = METADATA

    tenant_id: UUID = Field(primary_key=True)
    type: str = text_column(primary_key=True)
    version: int = Field(primary_key=True)
    declaration: JsonObject | None = json_column()
    """None if this version retires it."""
    abridged: JsonObject | None = json_column()
    """What lists have in the place of the declaration of an API's operation."""
    created_at: datetime = time_column()
    created_by: str = text_column()
