"""A run's conversation, who may not approve a wait, and the times that a schedule missed."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("conversation_id", sa.Text()), schema="executor")
    for table, name, kind, start in (
        ("waits", "starters", ARRAY(sa.Text()), "{}"),
        ("triggers", "missed", sa.JSON(none_as_null=True), "[]"),
        ("triggers", "missed_count", sa.BigInteger(), "0"),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=start), schema="executor")
        op.alter_column(table, name, server_default=None, schema="executor")
    # As text, because PostgreSQL cannot look into JSON that holds a NUL.
    op.execute(r"""
        UPDATE executor.waits SET starters = ARRAY[runs.started_by]
        FROM executor.runs
        WHERE runs.id = waits.run_id AND closed_as IS NULL AND cardinality(approvers) = 0
            AND runs.started_by !~ '^(key|trigger):' AND CAST(shown AS text) ~ '"outcomes":\s*\["approved"'
    """)
