"""Checks are made before publishing takes its lock, as a proof may take many seconds."""

from edgewise.models.common import Pins
from edgewise_authoring.checks.judging import Judged, checks_of, judge, pins_to_publish, shortfalls
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import WorkflowRow
from edgewise_core.running.program import VersionRef
from edgewise_platform.refusals import Conflict, Invalid
from edgewise_platform.web.callers import Caller


async def judge_if_gated(
    parts: Parts, caller: Caller, ref: VersionRef, *, renews_pins: bool
) -> Judged | None:
    tenant_id, versions = caller.tenant_id, parts.versions
    async with parts.database.session() as session:
        head = await versions.head(session, tenant_id, ref.workflow_id)
        head.refuse_if_archived()
        head.existing(ref.version)
        workflow = await session.get_one(WorkflowRow, (tenant_id, ref.workflow_id))
        if not workflow.checks:
            return None
        pins = await pins_to_publish(session, versions, tenant_id, head, ref.version, renews=renews_pins)
    return await judge(parts, caller, ref, pins, checks_of(workflow))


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
        raise Invalid("checks_failed", detail, report=judged.report.model_dump(mode="json"))
