from uuid import UUID

from sqlmodel import Field

from edgewise_executor.store.schema import Row
from edgewise_platform.database import text_column


class CheckoutRow(Row, table=True):
    """The files of one commit, for as long as a run may need them."""

    __tablename__ = "checkouts"

    tenant_id: UUID = Field(primary_key=True)
    name: str = text_column(primary_key=True)
    """The first part of the paths that lead into it."""
    run_id: UUID = Field(foreign_key="runs.id", ondelete="CASCADE", index=True)
    """The last run that used it, which may be a retry of the one that made it."""
    archive: bytes
