"""Backtests on data sets."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("plan", "tally"):
        op.add_column("backtests", sa.Column(name, sa.JSON(none_as_null=True)), schema="executor")
    op.create_table(
        "backtest_rows",
        sa.Column("backtest_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("reference", sa.Text()),
        sa.Column("cells", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True)),
        sa.Column("is_notable", sa.Boolean()),
        sa.ForeignKeyConstraint(
            ["backtest_id"],
            ["executor.backtests.id"],
            name=op.f("backtest_rows_backtests_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("backtest_id", "number", name=op.f("backtest_rows_pkey")),
        schema="executor",
    )
    op.create_index(
        "backtest_rows_notable",
        "backtest_rows",
        ["backtest_id", "number"],
        schema="executor",
        postgresql_where=sa.text("is_notable"),
    )
