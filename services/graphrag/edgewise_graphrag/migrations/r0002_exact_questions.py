"""Traits and their terms, what lineage and calls are walked by, and the tokens that questions use.

The new columns stay empty: the index has a new format, so it is rebuilt.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("traits", "changed", "parts"):
        op.add_column("facts", sa.Column(name, postgresql.ARRAY(sa.Text())), schema="graphrag")
    for name in ("callee", "container", "outcome"):
        op.add_column("facts", sa.Column(name, sa.Text()), schema="graphrag")
    op.add_column("facts", sa.Column("size", sa.Integer()), schema="graphrag")
    op.create_index("facts_by_trait", "facts", ["traits"], schema="graphrag", postgresql_using="gin")
    for name, columns in (
        ("facts_by_source", ["tenant_id", "workflow_id", "source"]),
        ("facts_by_target", ["tenant_id", "workflow_id", "target"]),
        ("facts_that_call", ["tenant_id", "callee"]),
    ):
        is_set = sa.text(f"{columns[-1]} IS NOT NULL")
        op.create_index(name, "facts", columns, schema="graphrag", postgresql_where=is_set)
    op.create_table(
        "terms",
        sa.Column("tenant_id", sa.Uuid(), primary_key=True),
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("key", "attribute", "value", "kind")),
        sa.Column("folded", sa.Text(), nullable=False),
        schema="graphrag",
    )
    op.create_index("terms_by_value", "terms", ["tenant_id", "attribute", "folded"], schema="graphrag")
    op.create_table(
        "model_usage",
        sa.Column("tenant_id", sa.Uuid(), primary_key=True),
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("is_shared", sa.Boolean(), primary_key=True),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in (
                "prompt_tokens",
                "completion_tokens",
                "total_tokens",
                "cached_tokens",
                "reasoning_tokens",
                "calls",
            )
        ),
        schema="graphrag",
    )
