"""A backtest may try a version of a branch."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("backtests", sa.Column("branch", sa.Text()), schema="executor")
