"""The Alembic history of the graphrag schema."""
