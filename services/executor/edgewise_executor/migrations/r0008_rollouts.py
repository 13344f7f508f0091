"""Runs are compared with what the other version of a rollout would have done."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("runs", sa.Column("rollout", sa.Integer()), schema="executor")
    op.add_column("runs", sa.Column("verdict", sa.Text()), schema="executor")
    for name, columns, where in (
        ("runs_by_rollout", ["tenant_id", "workflow_id", "rollout", "id"], "rollout IS NOT NULL"),
        ("runs_to_compare", ["id"], "verdict = 'pending' AND finished_at IS NOT NULL"),
    ):
        op.create_index(name, "runs", columns, schema="executor", postgresql_where=sa.text(where))
    op.create_table(
        "rollout_differences",
        sa.Column("run_id", sa.Uuid(), nullable=False),
        sa.Column("other_status", sa.Text()),
        sa.Column("other_outcome", sa.Text()),
        sa.Column("shown", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["executor.runs.id"], name=op.f("rollout_differences_runs_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("rollout_differences_pkey")),
        schema="executor",
    )
