from edgewise.intake import assemble
from edgewise.models.reasoning import Reasoning, ReasonOptions, ReasonRequest, StoredReasonRequest
from edgewise_core.canvas import Canvas
from edgewise_core.running.program import VersionRef
from edgewise_core.values.lines import main_of
from edgewise_platform.refusals import Forbidden
from edgewise_platform.run_costs import typical_costs
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Caller, Viewer
from edgewise_platform.web.routing import CANVAS_LIMITS, router
from edgewise_reasoner.learning.verdicts import Verdicts, read_verdicts
from edgewise_reasoner.parts import Parts, Reasoner
from edgewise_reasoner.suggestions.answering import answer
from edgewise_reasoner.suggestions.reasoning import Case

routes = router("suggestions")

_UNSAVED = VersionRef("unsaved", 0)


@routes.post("/reason", dependencies=[CANVAS_LIMITS])
async def reason_about_canvas(caller: Viewer, body: ReasonRequest, reasoner: Reasoner) -> Reasoning:
    """Stores nothing. When the whole canvas is completed, the findings take the suggestions as accepted."""
    case = await _case(reasoner, caller, assemble(body), body, None)
    return await answer(case, reasoner.adviser, caller.tenant_id, reasoner.code_runner(caller))


@routes.post("/workflows/{workflow_id}/reason")
async def reason_about_workflow(
    caller: Viewer, workflow_id: str, body: StoredReasonRequest, reasoner: Reasoner, branch: OnBranch = None
) -> Reasoning:
    """The same, for a stored version. An edge that was rejected for this workflow is not suggested."""
    tenant_id, versions = caller.tenant_id, reasoner.versions
    async with reasoner.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        ref = VersionRef(head.workflow_id, head.existing(body.version or head.latest))
        canvas = await versions.canvas(session, tenant_id, *ref)
    case = await _case(reasoner, caller, canvas, body, ref)
    reasoning = await answer(case, reasoner.adviser, tenant_id, reasoner.code_runner(caller))
    reasoning.workflow_id = workflow_id
    return reasoning


async def _case(
    parts: Parts, caller: Caller, canvas: Canvas, options: ReasonOptions, ref: VersionRef | None
) -> Case:
    if options.dry_run and not caller.has_role("editor"):
        raise Forbidden("forbidden", f"A dry run needs the role editor or above, and yours is {caller.role}.")
    tenant_id, workflow_id = caller.tenant_id, ref and main_of(ref.workflow_id)
    uses_history = options.suggest and options.use_history
    async with parts.database.session() as session:
        catalog = await parts.versions.catalog(session, tenant_id, canvas, workflow_id)
        verdicts = (
            await read_verdicts(session, tenant_id, canvas, workflow_id) if uses_history else Verdicts(canvas)
        )
        costs = await typical_costs(session, tenant_id) if options.topologies else {}
    memory = await parts.models.memory(tenant_id) if uses_history else None
    return Case(canvas, catalog, options, ref or _UNSAVED, caller.user, parts.limits, verdicts, memory, costs)
