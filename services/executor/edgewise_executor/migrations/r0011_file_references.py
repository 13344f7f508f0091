"""A file keeps the reference of a run that retention deletes."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "file_references",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("file_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "file_id"],
            ["executor.files.tenant_id", "executor.files.file_id"],
            name=op.f("file_references_files_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "tenant_id", "file_id", "workflow_id", "reference", name=op.f("file_references_pkey")
        ),
        schema="executor",
    )
    op.create_index(
        "file_references_by_reference", "file_references", ["tenant_id", "reference"], schema="executor"
    )
