"""The names of deleted users, and who has one of them now."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "former_names",
        sa.Column("tenant_id", sa.Uuid(), sa.ForeignKey("gateway.tenants.id"), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        schema="gateway",
    )
    op.add_column(
        "users",
        sa.Column("is_namesake", sa.Boolean(), nullable=False, server_default="false"),
        schema="gateway",
    )
    op.alter_column("users", "is_namesake", server_default=None, schema="gateway")
