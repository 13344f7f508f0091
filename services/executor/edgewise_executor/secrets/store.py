from collections.abc import Iterator, Mapping
from uuid import UUID

from sqlmodel import col, select

from edgewise_core.language.scope import SecretHandle
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_executor.secrets.redaction import NO_SECRETS, Redactor
from edgewise_executor.secrets.tables import SecretRow
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database, searchable


def _names_in(value: Json) -> Iterator[str]:
    if isinstance(value, SecretHandle):
        yield value.secret
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _names_in(item)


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
        self._cipher = cipher

    async def open(self, tenant_id: UUID, inputs: JsonObject) -> tuple[JsonObject, Redactor]:
        """Raises NodeFailure."""
        if not (names := set(_names_in(inputs))):
            return inputs, NO_SECRETS
        query = select(SecretRow).where(
            SecretRow.tenant_id == tenant_id, col(SecretRow.name).in_(list(map(searchable, names)))
        )
        async with self._database.session() as session:
            values = {row.name: self._cipher.open(row.sealed) for row in await session.exec(query)}
        if missing := names - values.keys():
            raise NodeFailure(
                "secret_not_found", f"There is no secret {min(missing)!r}. Set it with PUT /secrets/NAME."
            )
        return replacing_handles(inputs, values), Redactor(values.values())
