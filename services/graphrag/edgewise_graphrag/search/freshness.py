"""What a question gets while the index is behind: a wait, then a refusal if its answer must be exact."""

import time
from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from edgewise_graphrag.index import backlog
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.planning.reading import Reading
from edgewise_platform.refusals import Unavailable

INDEX_WAIT_SECONDS = 5
_MOST_NAMED = 3


async def wait_for_facts(parts: Parts, tenant_id: UUID, moment: datetime) -> Collection[str]:
    """So that a client reads its own writes. Returns the workflows whose facts are still missing."""
    deadline = time.monotonic() + INDEX_WAIT_SECONDS
    async with parts.database.session() as session:
        behind = await backlog.without_facts(session, tenant_id, moment)
    if not behind:
        return ()
    for workflow_id, is_set_aside in behind.items():
        if not is_set_aside and (left := deadline - time.monotonic()) > 0:
            await parts.indexer.catch_up(tenant_id, workflow_id, left)
    async with parts.database.session() as session:
        return await backlog.without_facts(session, tenant_id, moment)


def refuse_if_exact(reading: Reading, workflow_id: str | None, behind: Collection[str]) -> None:
    """A count or a "none" from a part of the facts would be wrong. A ranking never claims to be whole."""
    missing = [each for each in behind if workflow_id in (None, each)]
    if missing and reading.plan.intent != "search" and not reading.unread:
        others = f" and {len(missing) - _MOST_NAMED:,} more" if len(missing) > _MOST_NAMED else ""
        raise Unavailable(
            "index_behind",
            f"There is no exact answer until {', '.join(missing[:_MOST_NAMED])}{others} can be searched. "
            "Ask again shortly. GET /index/status shows the progress, and any workflow that keeps failing.",
        )
