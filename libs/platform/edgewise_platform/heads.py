"""Where workflows stand now, for a service that asks on every request."""

from functools import lru_cache
from uuid import UUID

from sqlalchemy import text

from edgewise.models.common import Pins
from edgewise_core.values.model import is_workflow_id
from edgewise_platform.batching import Batcher
from edgewise_platform.database import Database
from edgewise_platform.versions import Head, no_such_workflow

_READ = text("""
    SELECT tenant_id, workflow_id, version, published_version, CAST(published_pins AS text), archived_at
    FROM unnest(CAST(:tenant_ids AS uuid[]), CAST(:workflow_ids AS text[])) AS asked (tenant_id, workflow_id)
    JOIN authoring.workflows USING (tenant_id, workflow_id)
""")

_parse_pins = lru_cache(maxsize=1024)(Pins.model_validate_json)


class Heads:
    """Keeps nothing, so a run that starts after a publish has returned is of the new version."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._reads = Batcher(self._read)

    async def of(self, tenant_id: UUID, workflow_id: str) -> Head:
        if is_workflow_id(workflow_id) and (head := await self._reads.submit((tenant_id, workflow_id))):
            return head
        raise no_such_workflow(workflow_id)

    async def _read(self, asked: list[tuple[UUID, str]]) -> list[Head | None]:
        tenant_ids, workflow_ids = zip(*set(asked), strict=True)
        async with self._database.connection() as connection:
            rows = await connection.execute(_READ, {"tenant_ids": tenant_ids, "workflow_ids": workflow_ids})
        found = {
            (tenant_id, name): Head(name, latest, published, pins and _parse_pins(pins), archived_at)
            for tenant_id, name, latest, published, pins, archived_at in rows
        }
        return list(map(found.get, asked))
