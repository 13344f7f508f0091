"""Findings that an author has dismissed."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "dismissals",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("finding_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", "finding_id", name=op.f("dismissals_pkey")),
        schema="reasoner",
    )
