from collections import Counter
from uuid import UUID

from edgewise.models.secrets import ScrubRequest
from edgewise_assistant.parts import Parts
from edgewise_assistant.tables import METADATA
from edgewise_platform.scrubbing import Scrubber, Scrubbing, scrub_tables


async def _scrub(parts: Parts, tenant_id: UUID, request: ScrubRequest) -> Counter[str]:
    async with parts.database.engine.begin() as connection:
        return await scrub_tables(connection, METADATA, tenant_id, Scrubber(request.value))


SCRUBBING = Scrubbing(_scrub)
