"""Checks are made before publishing takes its lock, as a proof may take many seconds."""

from edgewise.models.common import Pins
from edgewise_authoring.checks.judging import Judged, checks_of, judge, shortfalls
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import WorkflowRow
from edgewise_core.running.program import VersionRef
from edgewise_core.values.wire import as_plain
from edgewise_platform.refusals import Conflict, Invalid
from edgewise_platform.web.callers import Caller


async def judge_if_gated(parts: Parts, caller: Caller, ref: VersionRef) -> Judged | None:
    async with parts.database.session() as session:
        head = await parts.versions.head(session, caller.tenant_id, ref.workflow_id)
        head.refuse_if_archived()
        head.existing(ref.version)
        workflow = await session.get_one(
            WorkflowRow, {"tenant_id": caller.tenant_id, "workflow_id": ref.workflow_id}
        )
    return await judge(parts, caller, ref, checks_of(workflow)) if workflow.checks else None


def refuse_unless_passed(judged: Judged | None, locked: WorkflowRow, pins: Pins) -> None:
    if not locked.checks:
        return
    if judged is None or (judged.checks, judged.pins) != (checks_of(locked), pins):
        raise Conflict(
            "checks_outdated", "The checks or a sub-workflow changed during the check. Publish again."
        )
    if not judged.report.passed:
        detail = (
            f"Version {judged.report.version} is not published: {'; '.join(shortfalls(judged.report)[:5])}."
        )
        raise Invalid("checks_failed", detail, report=as_plain(judged.report))
