"""Shadows and canaries."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("workflows", sa.Column("candidate", sa.JSON(none_as_null=True)), schema="authoring")
    op.create_table(
        "rollouts",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("pins", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("live_version", sa.Integer(), nullable=False),
        sa.Column("live_pins", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("share", sa.Float(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("ended_by", sa.Text()),
        sa.Column("ended_as", sa.Text()),
        sa.Column("end_reason", sa.Text()),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"],
            ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"],
            name=op.f("rollouts_workflows_fkey"),
        ),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", "number", name=op.f("rollouts_pkey")),
        schema="authoring",
    )
