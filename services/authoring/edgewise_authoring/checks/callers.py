"""Whether the rules of a workflow's published callers would still hold, if they took up a version of it."""

import asyncio
from uuid import UUID

from sqlalchemy import Text, cast, func
from sqlmodel import col, select

from edgewise.errors import EdgewiseError
from edgewise.models.common import Pins
from edgewise.models.proofs import CallerReport, Proof, ProofRequest, Rule, RuleResult
from edgewise.transport import route
from edgewise_authoring.checks.judging import checks_of
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import WorkflowRow
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.running.program import VersionRef
from edgewise_platform.web.callers import Caller

_SECONDS_FOR_ALL = 30
_SECONDS_FOR_ONE = 20


async def judge_callers(parts: Parts, caller: Caller, callee: VersionRef) -> list[CallerReport]:
    """One after the other, so that a workflow with many callers does not take all the provers."""
    clock, reports = asyncio.get_running_loop().time, []
    deadline = clock() + _SECONDS_FOR_ALL
    headers = caller.headers(parts.settings.needed("internal_secret"))
    for ref, rules in await _callers_with_rules(parts, caller.tenant_id, callee):
        results, reason = None, "There was no time left. Prove it with taking_up."
        if (seconds := min(deadline - clock(), _SECONDS_FOR_ONE)) > 0:
            request = ProofRequest(
                version=ref.version,
                rules=rules,
                explore=False,
                taking_up={callee.workflow_id: callee.version},
                seconds=seconds,
            )
            path = route("workflows", ref.workflow_id, "proofs")
            try:
                results = (await parts.reasoner.call(Proof, "POST", path, request, headers=headers)).rules
            except EdgewiseError as error:  # as when the caller would no longer be valid
                reason = str(error)
        unknown = [RuleResult(name=rule.name, verdict="unknown", reason=reason) for rule in rules]
        reports.append(CallerReport(**ref._asdict(), rules=results or unknown))
    return reports


async def _callers_with_rules(
    parts: Parts, tenant_id: UUID, callee: VersionRef
) -> list[tuple[VersionRef, list[Rule]]]:
    """Those whose live version calls another version of it directly."""
    mentioning = (
        select(WorkflowRow)
        .where(WorkflowRow.tenant_id == tenant_id, col(WorkflowRow.archived_at).is_(None))
        .where(func.strpos(cast(WorkflowRow.published_pins, Text), f'"{callee.workflow_id}"') > 0)
        .order_by(col(WorkflowRow.workflow_id))
    )
    found = []
    async with parts.database.session() as session:
        for row in (await session.exec(mentioning)).all():
            pinned = Pins.model_validate(row.published_pins).workflows.get(callee.workflow_id)
            if row.published_version and pinned != callee.version and (rules := checks_of(row).rules):
                ref = VersionRef(row.workflow_id, row.published_version)
                if callee.workflow_id in callees(await parts.versions.canvas(session, tenant_id, *ref)):
                    found.append((ref, rules))
    return found
