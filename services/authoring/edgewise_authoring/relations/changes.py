"""What a new version means for each edge."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from edgewise.models.workflows import Relation, RelationUpdates
from edgewise_authoring.tables import RelationChangeRow, RemovedLinkRow
from edgewise_core.analysis.graph import Link
from edgewise_core.canvas import Canvas, Edge
from edgewise_core.changes.diff import EdgeChanges, content, top_fields
from edgewise_platform.database import Session


def relation(edge: Edge, version: int) -> Relation:
    """A stored edge has an id and all its wording."""
    return Relation.model_validate(vars(edge) | {"version": version})


def relation_updates(changes: EdgeChanges, canvas: Canvas, version: int) -> RelationUpdates:
    modified = {edge.id for edge in changes.modified}
    return RelationUpdates(
        added=[relation(edge, version) for edge in changes.added],
        removed=[relation(edge, version - 1) for edge in changes.removed],
        modified=[relation(edge, version) for edge in canvas.edges if edge.id in modified],
    )


def links_removed(before: Canvas, after: Canvas) -> set[Link]:
    """Leaves out those that only went because a node did."""
    node_ids = {node.id for node in after.nodes}
    lost = {(edge.source, edge.target) for edge in before.edges} - {(e.source, e.target) for e in after.edges}
    return {link for link in lost if node_ids.issuperset(link)}


async def links_ever_removed(session: Session, tenant_id: UUID, workflow_id: str) -> set[Link]:
    query = select(RemovedLinkRow.source, RemovedLinkRow.target).filter_by(
        tenant_id=tenant_id, workflow_id=workflow_id
    )
    return {(source, target) for source, target in await session.exec(query)}


async def record_changes(
    transaction: Session, key: tuple[UUID, str, int], changes: EdgeChanges, before: Canvas, after: Canvas
) -> None:
    tenant_id, workflow_id, version = key
    owner = {"tenant_id": tenant_id, "workflow_id": workflow_id}
    rows = [
        owner
        | {"edge_id": edge.id, "workflow_version": version, "operation": operation}
        | {"snapshot": content(edge), "fields_changed": fields}
        for operation, edge, fields in _operations(changes, after)
    ]
    if rows:
        await transaction.exec(insert(RelationChangeRow), params=rows)
    if links := [
        owner | {"source": source, "target": target} for source, target in links_removed(before, after)
    ]:
        await transaction.exec(insert(RemovedLinkRow).on_conflict_do_nothing(), params=links)


def _operations(changes: EdgeChanges, after: Canvas) -> Iterator[tuple[str, Edge, list[str]]]:
    edges = {edge.id: edge for edge in after.edges}
    for edge in changes.added:
        yield "CREATE", edge, [name for name in content(edge) if name != "id"]
    for modified in changes.modified:
        yield "UPDATE", edges[modified.id], top_fields(modified.changes)
    for edge in changes.removed:
        yield "DELETE", edge, []
