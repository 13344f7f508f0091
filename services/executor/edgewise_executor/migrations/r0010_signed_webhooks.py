"""A webhook may check its sender's signature, and tell repeats by a header."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("triggers", sa.Column("signature", sa.JSON(none_as_null=True)), schema="executor")
    op.add_column("triggers", sa.Column("id_header", sa.Text()), schema="executor")
