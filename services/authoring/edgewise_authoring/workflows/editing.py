import asyncio
import re

from fastapi import Response

from edgewise.intake import refuse_oversized
from edgewise.models.common import FieldError
from edgewise.models.editing import AssignedIds, Edited, EditRequest
from edgewise_authoring.parts import Authoring
from edgewise_authoring.versions.merging import check_base_or_merge, merged_in
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.reads import Unseen
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.changes.editing.batch import Batch, BatchError, apply_batch
from edgewise_core.changes.editing.consequences import broken_bindings, handovers, keeping_order, rebindings
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values.lines import MAIN
from edgewise_platform.refusals import Conflict, Invalid
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("workflows")

_MOST_NAMED = 5


@routes.post("/workflows/{workflow_id}/edits")
async def edit_workflow(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    workflow_id: str,
    body: EditRequest,
    response: Response,
    authoring: Authoring,
    *,
    if_match: IfMatch = None,
    unseen: Unseen = False,
    branch: OnBranch = None,
) -> Edited:
    """Applies the operations in order to the latest version, and makes one version or none."""
    async with writing(authoring, caller, workflow_id, branch) as writer:
        latest = writer.existing.version
        stale = await check_base_or_merge(
            writer, base_of(body.base_version, if_match), body, is_seen=not unseen
        )
        previous = stale or await writer.canvas(latest)
        batch, canvas = await asyncio.to_thread(_apply, previous, body, _stamp(latest + 1, branch))
        refuse_oversized(vars(canvas), authoring.settings)
        catalog = await writer.catalog(canvas)
        completed = await asyncio.to_thread(_complete, canvas, batch, catalog, previous)
        if (batch.has_removals or batch.draft.set_fields) and not body.force:
            await asyncio.to_thread(
                _refuse_breakage, batch, (previous, await writer.catalog(previous)), (completed, catalog)
            )
        if stale:
            merged = await merged_in(writer, stale, completed, body, force=body.force)
            saved = await writer.save_completed(merged, body, Cause())
        else:
            saved = await writer.save_completed(completed, body, Cause(), catalog)
        saved.diagnostics += await asyncio.to_thread(list, rebindings(canvas, completed))
        edited = Edited(**vars(saved), ids=AssignedIds(nodes=batch.node_ids, edges=batch.edge_ids(completed)))
        if attempt:
            await attempt.record(writer.transaction, edited)
    set_etag(response, edited.version)
    return edited


def _stamp(version: int, branch: str | None) -> str:
    """Goes into new ids, which must differ from those that other lines make."""
    return str(version) if branch in (None, MAIN) else re.sub(r"\W", "_", f"{version}_{branch}")


def _apply(previous: Canvas, body: EditRequest, version: str) -> tuple[Batch, Canvas]:
    try:
        batch = apply_batch(previous, body.operations, version)
    except BatchError as error:
        at = FieldError(pointer=f"/operations/{error.index}", detail=str(error))
        detail = f"Operation {error.index} ({body.operations[error.index].op}) failed: {error}"
        raise Invalid("invalid_edit", detail, errors=[at]) from None
    return batch, batch.draft.canvas()


def _complete(canvas: Canvas, batch: Batch, catalog: Catalog, previous: Canvas) -> Canvas:
    return complete(keeping_order(canvas, batch.draft.former_ids, catalog), catalog, previous)


def _refuse_breakage(batch: Batch, before: tuple[Canvas, Catalog], after: tuple[Canvas, Catalog]) -> None:
    if handed := list(handovers(before, batch.draft, after)):
        raise Conflict("in_use", f"{handed[0].message} {handed[0].remedy} Or pass force.", diagnostics=handed)
    if batch.has_removals and (broken := broken_bindings(Flow(*before), batch.draft, validate(Flow(*after)))):
        places = list(dict.fromkeys(" ".join(filter(None, (found.node_id, found.field))) for found in broken))
        listed = ", ".join(places[:_MOST_NAMED]) + (" and more" if places[_MOST_NAMED:] else "")
        detail = f"This would break the bindings at {listed}. Change them in the same batch, or pass force."
        raise Conflict("in_use", detail, diagnostics=broken)
