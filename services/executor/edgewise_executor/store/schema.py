"""The executor's schema. Each feature declares its own tables in it, and `tables` gathers them."""

from sqlmodel import SQLModel

from edgewise_platform.database import schema_metadata

METADATA = schema_metadata("executor")


class Row(SQLModel):
    metadata = METADATA
