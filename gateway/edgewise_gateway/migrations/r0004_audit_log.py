"""The audit log, which takes nothing but inserts."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "audit_entries",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Uuid()),
        sa.Column("key_id", sa.Uuid()),
        sa.Column("by_assistant", sa.Boolean(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("method", sa.Text()),
        sa.Column("path", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("about", ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_entries_pkey")),
        sa.Index("audit_entries_by_tenant", "tenant_id", "id"),
        sa.Index("audit_entries_by_subject", "about", postgresql_using="gin"),
        schema="gateway",
    )
    op.create_table(
        "audit_results",
        sa.Column("entry_id", sa.Uuid(), nullable=False),
        sa.Column("status", sa.SmallInteger()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("about", ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("entry_id", name=op.f("audit_results_pkey")),
        sa.Index("audit_results_by_subject", "about", postgresql_using="gin"),
        schema="gateway",
    )
    op.execute(
        "CREATE FUNCTION gateway.refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'The audit log is append-only.'; END $$"
    )
    for table in ("audit_entries", "audit_results"):
        op.execute(
            f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON gateway.{table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION gateway.refuse_audit_change()"
        )
        op.execute(f"ALTER TABLE gateway.{table} ENABLE ALWAYS TRIGGER append_only")
