from datetime import date, datetime
from uuid import UUID

from sqlalchemy import BigInteger
from sqlmodel import Field

from edgewise_executor.schema import Row
from edgewise_platform.database import text_column, time_column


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


class UsageRow(Row, table=True):
    """Kept apart from runs, so that it outlives them."""

    __tablename__ = "model_usage"

    tenant_id: UUID = Field(primary_key=True)
    day: date = Field(primary_key=True)
    model: str = text_column(primary_key=True)
    is_shared: bool = Field(primary_key=True)
    calls: int = Field(sa_type=BigInteger)
    prompt_tokens: int = Field(sa_type=BigInteger)
    completion_tokens: int = Field(sa_type=BigInteger)
    total_tokens: int = Field(sa_type=BigInteger)
    cached_tokens: int = Field(sa_type=BigInteger)
    reasoning_tokens: int = Field(sa_type=BigInteger)
