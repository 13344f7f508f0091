import asyncio
import re
from typing import get_args

from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from edgewise.models.advice import CanvasReview, FindingKind
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.routing import router
from edgewise_reasoner.parts import Reasoner
from edgewise_reasoner.review.findings import review
from edgewise_reasoner.subjects import Asked
from edgewise_reasoner.tables import DismissalRow

routes = router("suggestions")

_FINDING_ID = re.compile(rf"({'|'.join(get_args(FindingKind))})-[0-9a-f]{{10}}")


@routes.get("/workflows/{workflow_id}/reason/review")
async def review_canvas(caller: Viewer, workflow_id: str, subject: Asked, reasoner: Reasoner) -> CanvasReview:
    """Calls that are not guarded, model output that is not approved, and results that are not read."""
    query = select(DismissalRow.finding_id).filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
    async with reasoner.database.session() as session:
        dismissed = set(await session.exec(query))
    return await asyncio.to_thread(review, subject, dismissed)


@routes.put("/workflows/{workflow_id}/reason/dismissals/{finding_id}", status_code=204)
async def dismiss_finding(caller: Editor, workflow_id: str, finding_id: str, reasoner: Reasoner) -> None:
    """Leaves the finding out of the reviews of every version and branch."""
    async with reasoner.database.session() as session:
        await reasoner.versions.head(session, caller.tenant_id, workflow_id)
        key = _key(caller, workflow_id, finding_id)
        await session.exec(insert(DismissalRow).values(key).on_conflict_do_nothing())


@routes.delete("/workflows/{workflow_id}/reason/dismissals/{finding_id}", status_code=204)
async def restore_finding(caller: Editor, workflow_id: str, finding_id: str, reasoner: Reasoner) -> None:
    """Undoes a dismissal, if there is one."""
    async with reasoner.database.session() as session:
        await reasoner.versions.head(session, caller.tenant_id, workflow_id)
        await session.exec(delete(DismissalRow).filter_by(**_key(caller, workflow_id, finding_id)))


def _key(caller: Caller, workflow_id: str, finding_id: str) -> dict[str, object]:
    if not _FINDING_ID.fullmatch(finding_id):
        raise NotFound(
            "finding_not_found", f"{finding_id[:80]!r} is not a finding's id. A review lists them."
        )
    return {"tenant_id": caller.tenant_id, "workflow_id": workflow_id, "finding_id": finding_id}
