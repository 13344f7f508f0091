"""Positions that belong to no version yet."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("workflows", sa.Column("positions", sa.JSON(none_as_null=True)), schema="authoring")
