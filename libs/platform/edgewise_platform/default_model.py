"""Reads a tenant's model named `default`, and the names of its others, from the executor's schema."""

from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import Float, Integer, LargeBinary, Text, Uuid, column, select, table

from edgewise_core.values import NodeFailure
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.llm import Endpoint
from edgewise_platform.settings import Settings

DEFAULT = "default"

_SETTINGS = (
    column("base_url", Text),
    column("model", Text),
    column("sealed_key", LargeBinary),
    column("timeout_seconds", Float),
    column("max_retries", Integer),
)
MODELS = table(
    "models",
    column("tenant_id", Uuid),
    column("name", Text),
    column("protocol", Text),
    *_SETTINGS,
    schema="executor",
)


@dataclass(frozen=True, slots=True)
class DefaultModel:
    base_url: str
    model: str
    sealed_key: bytes | None = field(repr=False)
    timeout_seconds: float
    max_retries: int

    def endpoint(self, settings: Settings) -> Endpoint:
        if self.sealed_key and not settings.encryption_key:
            message = f"This service needs EDGEWISE_ENCRYPTION_KEY to use the key of the model {DEFAULT!r}."
            raise NodeFailure("secret_unreadable", message)
        key = Cipher(settings).open(self.sealed_key) if self.sealed_key else None
        return Endpoint(self.base_url, self.model, key, self.timeout_seconds, self.max_retries)


async def default_model(database: Database, tenant_id: UUID) -> DefaultModel | None:
    """None also if it speaks a protocol that has no chat."""
    query = select(*_SETTINGS).where(
        MODELS.c.tenant_id == tenant_id, MODELS.c.name == DEFAULT, MODELS.c.protocol == "openai"
    )
    async with database.session() as session:
        row = (await (await session.connection()).execute(query)).first()
    return DefaultModel(*row) if row else None


async def model_names(database: Database, settings: Settings, tenant_id: UUID) -> dict[str, str]:
    """Those that a node can name, each with the name that its server knows it by."""
    query = select(MODELS.c.name, MODELS.c.model).where(MODELS.c.tenant_id == tenant_id)
    async with database.session() as session:
        rows = await (await session.connection()).execute(query.order_by(MODELS.c.name))
    shared = {settings.llm_model: settings.llm_model} if settings.llm_model else {}
    return shared | {row.name: row.model for row in rows}
