"""A whole canvas, with its relations listed beside it."""

from collections import defaultdict

from fastapi import Depends, Request, Response

from edgewise.intake import assemble, refuse_oversized, unknown_keys
from edgewise.models.editing import BulkImported, BulkImportRequest, ImportMetadata
from edgewise_authoring.parts import Authoring
from edgewise_authoring.relations.changes import relation
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_core.analysis.graph import Link
from edgewise_core.canvas import CanvasFields, Edge
from edgewise_core.values.model import WorkflowId
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("imports")


async def _within_limits(request: Request) -> None:
    if isinstance(body := await request.json(), dict):
        refuse_oversized(body.get("canvas"), request.app.state.settings)
        refuse_oversized({"edges": body.get("relations")}, request.app.state.settings)


@routes.post("/workflows/{workflow_id}/import", dependencies=[Depends(_within_limits)])
async def import_canvas(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    workflow_id: WorkflowId,
    body: BulkImportRequest,
    response: Response,
    authoring: Authoring,
    *,
    if_match: IfMatch = None,
    branch: OnBranch = None,
) -> BulkImported:
    """As PUT does, this keeps a canvas field that is left out, and makes a workflow if the id is new."""
    async with writing(authoring, caller, workflow_id, branch) as writer:
        await writer.check_base(base_of(body.base_version, if_match))
        previous = await writer.previous()
        is_kept = previous is not None and "edges" not in body.canvas.model_fields_set
        edges = _with_relations(previous.edges if previous and is_kept else body.canvas.edges, body.relations)
        sent: CanvasFields = body.canvas.model_copy(update={"edges": edges})
        saved = await writer.save(assemble(sent, previous), body, Cause("import"))
        saved.diagnostics += unknown_keys(sent)
        imported = BulkImported(
            **vars(saved),
            relations={str(edge.id): relation(edge, saved.version) for edge in saved.canvas.edges},
            import_metadata=ImportMetadata(
                imported_nodes=len(saved.canvas.nodes),
                imported_edges=len(saved.canvas.edges),
                validation_status="success" if saved.is_valid else "invalid",
                indexing_status="queued_for_graph_rag" if saved.changed and not saved.branch else "unchanged",
            ),
        )
        if attempt:
            await attempt.record(writer.transaction, imported)
    set_etag(response, imported.version)
    return imported


def _with_relations(edges: list[Edge], relations: list[Edge]) -> list[Edge]:
    merged = list(edges)
    by_id = {edge.id: index for index, edge in enumerate(edges) if edge.id}
    unclaimed: dict[Link, list[int]] = defaultdict(list)
    for index, edge in enumerate(edges):
        unclaimed[edge.source, edge.target].append(index)
    for given in relations:
        rivals = unclaimed[given.source, given.target]
        fitting = (
            i for i in rivals if given.outcome in (None, edges[i].outcome) and not (given.id and edges[i].id)
        )
        found = by_id[given.id] if given.id in by_id else next(fitting, None)
        if found is None:
            merged.append(given)
            continue
        merged[found] = Edge.model_validate(merged[found].model_dump() | given.model_dump())
        if found in rivals:
            rivals.remove(found)
    return merged
