from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from edgewise.models.accounts import Role
from edgewise_platform.database import json_column, schema_metadata, text_column, time_column
from edgewise_platform.ids import new_id
from edgewise_platform.web.idempotency import idempotency_table

METADATA = schema_metadata("gateway")
IDEMPOTENCY_KEYS = idempotency_table(METADATA)


class _Row(SQLModel):
    metadata = METADATA

    id: UUID = Field(default_factory=new_id, primary_key=True)
    created_at: datetime = time_column(default_factory=lambda: datetime.now(UTC))


class TenantRow(_Row, table=True):
    __tablename__ = "tenants"

    name: str = text_column()


class UserRow(_Row, table=True):
    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("tenant_id", "name"),)

    tenant_id: UUID = Field(foreign_key="tenants.id")
    name: str = text_column()
    role: Role = text_column()
    password_hash: str = text_column()
    is_namesake: bool = False
    """A user who was deleted had this name before."""


class FormerNameRow(SQLModel, table=True):
    """The name of a user who was deleted."""

    __tablename__ = "former_names"
    metadata = METADATA

    tenant_id: UUID = Field(primary_key=True, foreign_key="tenants.id")
    name: str = text_column(primary_key=True)


class KeyRow(_Row, table=True):
    """A revoked key keeps its row, as versions and runs name the key that made them."""

    __tablename__ = "keys"
    __table_args__ = (Index("keys_by_tenant", "tenant_id", "id"),)

    tenant_id: UUID = Field(foreign_key="tenants.id")
    name: str = text_column()
    role: Role = text_column()
    digest: bytes = Field(unique=True)
    user_id: UUID | None = Field(default=None, foreign_key="users.id", ondelete="SET NULL")
    installation_admin: bool = False
    revoked_at: datetime | None = time_column(default=None)


class LoginRow(_Row, table=True):
    """Of a user or of a key."""

    __tablename__ = "logins"

    user_id: UUID | None = Field(foreign_key="users.id", ondelete="CASCADE")
    key_id: UUID | None = Field(foreign_key="keys.id")
    digest: bytes = Field(unique=True)
    expires_at: datetime = time_column()


class LoginLinkRow(_Row, table=True):
    __tablename__ = "login_links"

    key_id: UUID = Field(foreign_key="keys.id")
    digest: bytes = Field(unique=True)
    expires_at: datetime = time_column()


class ScrubRow(_Row, table=True):
    """Other services count these, to learn that their caches are out of date."""

    __tablename__ = "scrubs"

    tenant_id: UUID
    created_by: str = text_column()
    key_id: UUID | None
    reason: str = text_column()
    changed: dict[str, int] = json_column()
    finished_at: datetime | None = time_column(default=None)
