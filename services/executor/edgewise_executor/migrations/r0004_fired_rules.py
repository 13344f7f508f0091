"""How often the rules of decision tables fired, in a run and in a backtest."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runs", sa.Column("fired", sa.JSON(none_as_null=True)), schema="executor")
    rules = sa.Column("rules", sa.JSON(none_as_null=True), nullable=False, server_default="[]")
    op.add_column("backtests", rules, schema="executor")
    op.alter_column("backtests", "rules", server_default=None, schema="executor")
