from edgewise.models.common import FieldError
from edgewise.models.reasoning import Feedback, FeedbackRecorded, Learnt
from edgewise_core.analysis.graph import Link
from edgewise_core.canvas import Canvas
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.routing import router
from edgewise_reasoner.learning.verdicts import record_verdicts
from edgewise_reasoner.parts import Reasoner

routes = router("suggestions")


@routes.post("/reason/learn")
async def learn(caller: Editor, reasoner: Reasoner) -> Learnt:
    """Returns once all that the tenant has saved so far is learnt. That also happens unasked."""
    return await reasoner.learner.learn(caller.tenant_id)


@routes.post("/workflows/{workflow_id}/feedback")
async def give_feedback(
    caller: Editor, workflow_id: str, body: Feedback, reasoner: Reasoner, branch: OnBranch = None
) -> FeedbackRecorded:
    """Records accepted and rejected suggestions. A later verdict on an edge replaces the earlier one."""
    tenant_id, versions = caller.tenant_id, reasoner.versions
    async with reasoner.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        canvas = await versions.canvas(
            session, tenant_id, head.workflow_id, head.existing(body.version or head.latest)
        )
        verdicts = _verdicts(body, canvas)
        await record_verdicts(session, caller, workflow_id, canvas, verdicts)
    accepted = sum(verdicts.values())
    return FeedbackRecorded(workflow_id=workflow_id, accepted=accepted, rejected=len(verdicts) - accepted)


def _verdicts(body: Feedback, canvas: Canvas) -> dict[Link, bool]:
    node_ids = {node.id for node in canvas.nodes}
    verdicts: dict[Link, bool] = {}
    errors = []
    for name, links in (("accepted", body.accepted), ("rejected", body.rejected)):
        for index, link in enumerate(links):
            errors += [
                FieldError(
                    pointer=f"/{name}/{index}/{end}", detail=f"There is no node {node_id!r} in this version"
                )
                for end, node_id in (("source", link.source), ("target", link.target))
                if node_id not in node_ids
            ]
            if verdicts.setdefault((link.source, link.target), name == "accepted") != (name == "accepted"):
                errors.append(
                    FieldError(pointer=f"/{name}/{index}", detail="This edge is also among the accepted")
                )
    if errors:
        raise Invalid.fields("invalid_request", errors)
    return verdicts
