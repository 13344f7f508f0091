from collections import Counter
from uuid import UUID

from sqlalchemy import delete

from edgewise.models.secrets import ScrubRequest
from edgewise_platform.scrubbing import Scrubbing
from edgewise_reasoner.parts import Parts
from edgewise_reasoner.tables import ModelRow


async def _scrub(parts: Parts, tenant_id: UUID, _request: ScrubRequest) -> Counter[str]:
    """What was learnt from the tenant's words is dropped, and the next sweep learns it again."""
    async with parts.database.session() as session:
        await session.exec(delete(ModelRow).filter_by(tenant_id=tenant_id))
    return Counter()


def _forget(parts: Parts) -> None:
    parts.versions.forget()
    parts.peers.forget()


SCRUBBING = Scrubbing(_scrub, forget=_forget)
