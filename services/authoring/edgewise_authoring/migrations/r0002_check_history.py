"""The history of checks, and which publication a rollback brought back."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("publications", sa.Column("restored_from", sa.Integer(), nullable=True), schema="authoring")
    op.create_table(
        "check_changes",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("added", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("removed", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("changed_by", sa.Text(), nullable=True),
        sa.Column("key_id", sa.Uuid(), nullable=True),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"],
            ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"],
            name=op.f("check_changes_workflows_fkey"),
        ),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", "number", name=op.f("check_changes_pkey")),
        schema="authoring",
    )
    op.execute("""
        INSERT INTO authoring.check_changes (tenant_id, workflow_id, number, added, removed)
        SELECT tenant_id, workflow_id, 1, checks, '{}' FROM authoring.workflows WHERE checks IS NOT NULL
    """)
