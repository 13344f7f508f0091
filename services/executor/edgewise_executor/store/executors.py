from datetime import datetime
from uuid import UUID

from sqlmodel import Field

from edgewise_executor.store.schema import Row
from edgewise_platform.database import text_column, time_column


class HeartbeatRow(Row, table=True):
    __tablename__ = "heartbeats"

    executor_id: str = text_column(primary_key=True)
    seen_at: datetime = time_column()


class EffectCostRow(Row, table=True):
    """Other services read these through the platform's `run_costs`."""

    __tablename__ = "effect_costs"

    tenant_id: UUID = Field(primary_key=True)
    node_type: str = text_column(primary_key=True)
    samples: int
    seconds: float
    tokens: float
