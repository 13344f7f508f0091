"""Runs can be erased, and files can be sensitive."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("erased_at", sa.DateTime(timezone=True)), schema="executor")
    op.add_column("files", sa.Column("is_sensitive", sa.Boolean()), schema="executor")
    for name, columns in (
        ("runs_by_conversation", ["tenant_id", "conversation_id"]),
        ("runs_erased", ["erased_at"]),
    ):
        where = sa.text(f"{columns[-1]} IS NOT NULL")
        op.create_index(name, "runs", columns, schema="executor", postgresql_where=where)
