"""A tenant has counts, and no network of its own."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_column("models", "embedding_model", schema="reasoner")
    op.drop_column("models", "is_trained", schema="reasoner")
