"""The operations of OpenAPI documents are activities, which lists abridge."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("activities", sa.Column("abridged", sa.JSON(none_as_null=True)), schema="authoring")
