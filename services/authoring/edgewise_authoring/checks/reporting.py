"""Whether a version could be published now."""

from edgewise.models.proofs import CheckReport
from edgewise_authoring.checks.callers import judge_callers
from edgewise_authoring.checks.judging import checks_of, judge, pins_to_publish
from edgewise_authoring.history.lineage import lacking_live_changes
from edgewise_authoring.parts import Parts
from edgewise_authoring.reviews.progress import lacks_approval
from edgewise_authoring.tables import WorkflowRow
from edgewise_core.canvas.diagnostics import Place, errors_in
from edgewise_core.running.program import VersionRef
from edgewise_platform.unchecked import explain, unchecked
from edgewise_platform.web.callers import Caller


async def check_report(
    parts: Parts, caller: Caller, workflow_id: str, branch: str | None, version: int | None
) -> CheckReport:
    """A branch is held to the checks of its workflow."""
    tenant_id, versions = caller.tenant_id, parts.versions
    async with parts.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        workflow = await session.get_one(WorkflowRow, (tenant_id, workflow_id))
        ref = VersionRef(head.workflow_id, head.existing(version or head.latest))
        pins = await pins_to_publish(session, versions, tenant_id, head, ref.version)
        barred = await unchecked(session, tenant_id, pins)
        lacking = await lacking_live_changes(session, versions, tenant_id, head, ref.version)
        unapproved = ref.workflow_id == workflow_id and await lacks_approval(
            session, versions, workflow, ref.version, pins
        )
    report = (await judge(parts, caller, ref, pins, checks_of(workflow))).report
    report.diagnostics += [Place().error("checks_not_passed", *explain(callee)) for callee in barred]
    report.passed, report.lacks = report.passed and not barred, lacking
    report.needs_approval = unapproved
    if not errors_in(report.diagnostics):
        report.callers = await judge_callers(parts, caller, ref)
    return report
