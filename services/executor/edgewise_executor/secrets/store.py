from collections.abc import Collection, Mapping
from uuid import UUID

from sqlalchemy import func, literal, update
from sqlmodel import col, select

from edgewise_core.language.scope import SecretHandle
from edgewise_core.values import Json
from edgewise_executor.secrets.tables import HOSTS, SecretRow
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database, outlasting_outages, searchable


def replacing_handles(value: Json, by_name: Mapping[str, Json] | None = None) -> Json:
    """Without `by_name`, each handle becomes the expression that it came from."""
    if isinstance(value, SecretHandle):
        return {"secret": value.secret} if by_name is None else by_name[value.secret]
    if isinstance(value, list):
        return [replacing_handles(item, by_name) for item in value]
    if isinstance(value, dict):
        return {name: replacing_handles(item, by_name) for name, item in value.items()}
    return value


class SecretStore:
    def __init__(self, database: Database, cipher: Cipher) -> None:
        self._database = database
        self.cipher = cipher

    async def read(self, tenant_id: UUID, names: Collection[str]) -> dict[str, SecretRow]:
        """Those that exist."""
        if not names:
            return {}
        query = select(SecretRow).where(
            SecretRow.tenant_id == tenant_id, col(SecretRow.name).in_(list(map(searchable, names)))
        )

        async def fetch() -> dict[str, SecretRow]:
            async with self._database.session() as session:
                return {row.name: row for row in await session.exec(query)}

        return await outlasting_outages(fetch)

    async def tie(self, tenant_id: UUID, name: str, hosts: list[str]) -> list[str]:
        """Returns its hosts. Of two first uses at once, only one sets them."""
        tying = (
            update(SecretRow)
            .filter_by(tenant_id=tenant_id, name=name)
            .values(hosts=func.coalesce(SecretRow.hosts, literal(hosts, HOSTS)))
            .returning(col(SecretRow.hosts))
        )
        async with self._database.session() as session:
            return await session.scalar(tying) or []
