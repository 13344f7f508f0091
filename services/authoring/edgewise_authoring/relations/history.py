"""One edge's own versions."""

from typing import NamedTuple
from uuid import UUID

from sqlalchemy import and_, func
from sqlmodel import col, select

from edgewise.models.history import (
    FieldDifferences,
    OldAndNew,
    RelationDiff,
    RelationDiffRequest,
    RelationHistory,
    RelationVersion,
    TimelineEntry,
)
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import RelationChangeRow, VersionRow
from edgewise_authoring.versions.info import WITHOUT_CANVAS
from edgewise_core.values import JsonObject, canonical
from edgewise_core.values.model import is_name
from edgewise_platform.database import Session
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import BY_NUMBER, HistoryPaging
from edgewise_platform.web.routing import router

routes = router("history")


class _EdgeKey(NamedTuple):
    tenant_id: UUID
    workflow_id: str
    edge_id: str


@routes.get("/workflows/{workflow_id}/relations/{edge_id:path}/versions")
async def get_relation_versions(
    caller: Viewer,
    workflow_id: str,
    edge_id: str,
    paging: HistoryPaging,
    authoring: Authoring,
    branch: OnBranch = None,
) -> RelationHistory:
    """Numbered for this edge alone, oldest first. An edge that was removed keeps its history."""
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id, branch)
        edge = _EdgeKey(caller.tenant_id, head.workflow_id, edge_id)
        total = await _count(session, edge)
        versions = await _versions(session, edge, (paging.after(BY_NUMBER) or 0) + 1, paging.rows_to_fetch)
        [newest] = await _versions(session, edge, total, 1)
    page = paging.page(versions, lambda version: version.version_num)
    return RelationHistory(
        edge_id=edge_id,
        workflow_id=head.workflow_id,
        source=newest.snapshot["source"],
        target=newest.snapshot["target"],
        versions=page.items,
        total_versions=total,
        current_version=total,
        next_cursor=page.next_cursor,
    )


@routes.post("/workflows/{workflow_id}/relations/diff")
async def diff_relation(
    caller: Viewer, workflow_id: str, body: RelationDiffRequest, authoring: Authoring
) -> RelationDiff:
    edge = _EdgeKey(caller.tenant_id, workflow_id, body.edge_id)
    first, last = sorted((body.from_version, body.to_version))
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        if last > (total := await _count(session, edge)):
            raise NotFound(
                "version_not_found", f"The edge {body.edge_id} has versions 1 to {total}, not {last}."
            )
        span = await _versions(session, edge, first, last - first + 1)
    old, new = span[body.from_version - first], span[body.to_version - first]
    return RelationDiff(
        **vars(body),
        workflow_id=workflow_id,
        source=new.snapshot["source"],
        target=new.snapshot["target"],
        diff=_differences(*({} if end.operation == "DELETE" else end.snapshot for end in (old, new))),
        change_timeline=[
            TimelineEntry(
                version=entry.version_num,
                workflow_version=entry.workflow_version,
                confidence=entry.snapshot["relation_wording"].get("confidence"),
                changed_at=entry.changed_at,
            )
            for entry in span
        ],
        editors_involved=list(dict.fromkeys(entry.changed_by for entry in span)),
    )


async def _count(session: Session, edge: _EdgeKey) -> int:
    query = select(func.count()).select_from(RelationChangeRow).filter_by(**edge._asdict())
    if is_name(edge.edge_id) and (total := (await session.exec(query)).one()):
        return total
    raise NotFound("edge_not_found", f"{edge.workflow_id} has never had an edge {edge.edge_id[:80]!r}.")


async def _versions(session: Session, edge: _EdgeKey, first: int, limit: int) -> list[RelationVersion]:
    is_its_version = and_(
        col(VersionRow.tenant_id) == edge.tenant_id,
        col(VersionRow.workflow_id) == edge.workflow_id,
        col(VersionRow.version) == RelationChangeRow.workflow_version,
    )
    query = (
        select(RelationChangeRow, VersionRow)
        .where(*(getattr(RelationChangeRow, column) == value for column, value in edge._asdict().items()))
        .join(VersionRow, is_its_version)
        .options(WITHOUT_CANVAS)
        .order_by(col(RelationChangeRow.workflow_version))
    )
    return [
        RelationVersion.model_validate(
            vars(version)
            | vars(change)
            | {"version_num": number, "changed_at": version.created_at, "changed_by": version.created_by}
        )
        for number, (change, version) in enumerate(
            await session.exec(query.offset(first - 1).limit(limit)), first
        )
    ]


def _differences(old: JsonObject, new: JsonObject) -> FieldDifferences:
    return FieldDifferences(
        added_fields={name: value for name, value in new.items() if name not in old},
        removed_fields={name: value for name, value in old.items() if name not in new},
        modified_fields={
            name: OldAndNew(old=old[name], new=value)
            for name, value in new.items()
            if name in old and canonical(old[name]) != canonical(value)
        },
    )
