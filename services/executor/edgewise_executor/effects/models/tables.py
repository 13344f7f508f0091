from datetime import datetime
from uuid import UUID

from sqlmodel import Field

from edgewise_executor.store.schema import METADATA, Row
from edgewise_platform.database import text_column, time_column
from edgewise_platform.model_usage import usage_table

USAGE = usage_table(METADATA)


class ModelRow(Row, table=True):
    __tablename__ = "models"

    tenant_id: UUID = Field(primary_key=True)
    name: str = text_column(primary_key=True)
    base_url: str = text_column()
    model: str = text_column()
    sealed_key: bytes | None
    protocol: str = text_column()
    timeout_seconds: float
    max_retries: int
    updated_by: str = text_column()
    updated_at: datetime = time_column()

    @property
    def has_key(self) -> bool:
        return self.sealed_key is not None
