from collections import Counter
from uuid import UUID

from edgewise.models.secrets import ScrubRequest
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.tables import METADATA
from edgewise_platform.scrubbing import Scrubber, Scrubbing, scrub_tables


async def _scrub(parts: Parts, tenant_id: UUID, request: ScrubRequest) -> Counter[str]:
    """The index is built again, as its keys and vectors hold traces that no search for the text finds."""
    parts.versions.forget()
    await parts.indexer.rebuild(tenant_id)
    async with parts.database.engine.begin() as connection:
        return await scrub_tables(connection, METADATA, tenant_id, Scrubber(request.value))


SCRUBBING = Scrubbing(_scrub, forget=lambda parts: parts.versions.forget())
