"""Where workflows stand, for a service that asks on every request."""

from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from cachetools import LRUCache
from sqlalchemy import text

from edgewise.models.common import Pins
from edgewise_core.values.lines import line_id
from edgewise_core.values.model import is_workflow_id
from edgewise_platform.batching import Batcher
from edgewise_platform.database import Database
from edgewise_platform.rollouts import Candidate
from edgewise_platform.versions import Head, no_such_workflow

STAMP_OF_NEW = """(
    SELECT xmin::text FROM authoring.workflows
    WHERE tenant_id = new.tenant_id AND workflow_id = new.workflow_id
)"""
"""SQL for the present stamp of the workflow that a row `new` names."""

_READ = text("""
    SELECT tenant_id, workflow_id, version, published_version, CAST(published_pins AS text), archived_at,
        CAST(candidate AS text), CAST(workflows.xmin AS text)
    FROM unnest(CAST(:tenant_ids AS uuid[]), CAST(:workflow_ids AS text[])) AS asked (tenant_id, workflow_id)
    JOIN authoring.workflows USING (tenant_id, workflow_id)
""")
_REMEMBERED = 10_000

_parse_pins = lru_cache(maxsize=1024)(Pins.model_validate_json)


class StampedHead(NamedTuple):
    head: Head
    stamp: str
    """Changes with any change to the workflow's row: it is the transaction that wrote it last."""


class Heads:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._reads = Batcher(self._read)
        self._known: LRUCache[tuple[UUID, str], StampedHead] = LRUCache(_REMEMBERED)

    def remembered(self, tenant_id: UUID, workflow_id: str) -> StampedHead | None:
        """It may be out of date. Store nothing that rests on it without comparing its stamp."""
        return self._known.get((tenant_id, workflow_id))

    def forget(self, tenant_id: UUID, workflow_id: str) -> None:
        self._known.pop((tenant_id, workflow_id), None)

    async def read(self, tenant_id: UUID, workflow_id: str) -> StampedHead:
        if is_workflow_id(workflow_id) and (found := await self._reads.submit((tenant_id, workflow_id))):
            self._known[tenant_id, workflow_id] = found
            return found
        raise no_such_workflow(workflow_id)

    async def of_line(self, tenant_id: UUID, workflow_id: str, branch: str | None) -> Head:
        """That of a branch is never remembered, as it rests on two rows."""
        head, _ = await self.read(tenant_id, workflow_id)
        if (line := line_id(workflow_id, branch)) == workflow_id:
            return head
        found = await self._reads.submit((tenant_id, line))
        return head.of_branch(line, found.head if found else None)

    async def _read(self, asked: list[tuple[UUID, str]]) -> list[StampedHead | None]:
        tenant_ids, workflow_ids = zip(*set(asked), strict=True)
        async with self._database.connection() as connection:
            rows = await connection.execute(_READ, {"tenant_ids": tenant_ids, "workflow_ids": workflow_ids})
        found = {
            (tenant_id, name): StampedHead(
                Head(
                    name,
                    latest,
                    published,
                    pins and _parse_pins(pins),
                    archived_at,
                    on_trial and Candidate.model_validate_json(on_trial),
                ),
                stamp,
            )
            for tenant_id, name, latest, published, pins, archived_at, on_trial, stamp in rows
        }
        return list(map(found.get, asked))
