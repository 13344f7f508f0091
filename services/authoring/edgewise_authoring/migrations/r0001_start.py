"""Workflows, their versions and the history of their edges."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "activities",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("declaration", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "type", "version", name=op.f("activities_pkey")),
        schema="authoring",
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("key_digest", sa.LargeBinary(), nullable=False),
        sa.Column("request_digest", sa.LargeBinary(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "key_digest", name=op.f("idempotency_keys_pkey")),
        schema="authoring",
    )
    op.create_index(
        "idempotency_keys_by_age", "idempotency_keys", ["created_at"], unique=False, schema="authoring"
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("outbox_pkey")),
        schema="authoring",
    )
    op.create_table(
        "workflows",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=False),
        sa.Column("tags", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("published_version", sa.Integer(), nullable=True),
        sa.Column("published_pins", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("require_base_version", sa.Boolean(), nullable=False),
        sa.Column("checks", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("origin_id", sa.Text(), nullable=True),
        sa.Column("imported_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("archived_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("archived_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", name=op.f("workflows_pkey")),
        schema="authoring",
    )
    op.create_index(
        "workflows_by_age",
        "workflows",
        ["tenant_id", "created_at", "workflow_id"],
        unique=False,
        schema="authoring",
    )
    op.create_index(
        "workflows_by_origin", "workflows", ["tenant_id", "origin_id"], unique=False, schema="authoring"
    )
    op.create_table(
        "publications",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("pins", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("published_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("published_by", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Uuid(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"],
            ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"],
            name=op.f("publications_workflows_fkey"),
        ),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", "number", name=op.f("publications_pkey")),
        schema="authoring",
    )
    op.create_index(
        "publications_by_time",
        "publications",
        ["tenant_id", "workflow_id", "published_at"],
        unique=True,
        schema="authoring",
    )
    op.create_table(
        "relation_changes",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("edge_id", sa.Text(), nullable=False),
        sa.Column("workflow_version", sa.Integer(), nullable=False),
        sa.Column("operation", sa.Text(), nullable=False),
        sa.Column("snapshot", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("fields_changed", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"],
            ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"],
            name=op.f("relation_changes_workflows_fkey"),
        ),
        sa.PrimaryKeyConstraint(
            "tenant_id", "workflow_id", "edge_id", "workflow_version", name=op.f("relation_changes_pkey")
        ),
        schema="authoring",
    )
    op.create_table(
        "removed_links",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"],
            ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"],
            name=op.f("removed_links_workflows_fkey"),
        ),
        sa.PrimaryKeyConstraint(
            "tenant_id", "workflow_id", "source", "target", name=op.f("removed_links_pkey")
        ),
        schema="authoring",
    )
    op.create_table(
        "versions",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("canvas", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("written_by", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Uuid(), nullable=True),
        sa.Column("change_type", sa.Text(), nullable=False),
        sa.Column("change_reason", sa.Text(), nullable=True),
        sa.Column("reasoner_confidence", sa.Float(), nullable=True),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"],
            ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"],
            name=op.f("versions_workflows_fkey"),
        ),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", "version", name=op.f("versions_pkey")),
        schema="authoring",
    )
    op.create_index(
        "versions_by_time",
        "versions",
        ["tenant_id", "workflow_id", "created_at"],
        unique=True,
        schema="authoring",
    )
