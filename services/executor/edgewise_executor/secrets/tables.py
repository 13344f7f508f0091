from datetime import datetime
from uuid import UUID

from sqlalchemy import Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Column, Field

from edgewise_executor.store.schema import Row
from edgewise_platform.database import text_column, time_column

HOSTS = ARRAY(Text)


class SecretRow(Row, table=True):
    __tablename__ = "secrets"

    tenant_id: UUID = Field(primary_key=True)
    name: str = text_column(primary_key=True)
    sealed: bytes
    hosts: list[str] | None = Field(sa_column=Column(HOSTS))
    """Null until an admin or its first use sets them."""
    allow_code: bool
    updated_by: str = text_column()
    updated_at: datetime = time_column()
