from uuid import UUID

from sqlmodel import Field

from edgewise_core.values import JsonObject
from edgewise_executor.store.schema import Row
from edgewise_platform.database import json_column, text_column


class RolloutDifferenceRow(Row, table=True):
    """For a run that is not unchanged: what the version that did not answer it would have done."""

    __tablename__ = "rollout_differences"

    run_id: UUID = Field(primary_key=True, foreign_key="runs.id", ondelete="CASCADE")
    other_status: str | None = text_column()
    other_outcome: str | None = text_column()
    shown: JsonObject = json_column()
