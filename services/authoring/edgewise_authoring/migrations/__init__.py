"""The Alembic history of the authoring schema."""
