from datetime import datetime
from uuid import UUID

from sqlmodel import Field

from edgewise_executor.schema import Row
from edgewise_platform.database import text_column, time_column


class SecretRow(Row, table=True):
    __tablename__ = "secrets"

    tenant_id: UUID = Field(primary_key=True)
    name: str = text_column(primary_key=True)
    sealed: bytes
    updated_by: str = text_column()
    updated_at: datetime = time_column()
