"""The Alembic history of the executor schema."""
