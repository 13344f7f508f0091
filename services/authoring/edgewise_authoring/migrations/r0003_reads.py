"""The newest version that each editor has read."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "reads",
        sa.Column("tenant_id", sa.Uuid(), primary_key=True),
        sa.Column("workflow_id", sa.Text(), primary_key=True),
        sa.Column("reader_id", sa.Uuid(), primary_key=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "workflow_id"], ["authoring.workflows.tenant_id", "authoring.workflows.workflow_id"]
        ),
        schema="authoring",
    )
