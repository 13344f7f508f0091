import asyncio
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from edgewise.errors import EdgewiseError
from edgewise.models.common import Pins
from edgewise.models.proofs import CheckReport, Checks, Proof, ProofRequest, RuleResult
from edgewise.transport import given, route
from edgewise_authoring.checks.cases import try_cases
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import WorkflowRow
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.callees import validate_with_callees
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_core.values.lines import split_line
from edgewise_platform.database import Session
from edgewise_platform.dry_runs import code_runner
from edgewise_platform.refusals import Unavailable
from edgewise_platform.versions import Head, Versions
from edgewise_platform.web.callers import Caller


@dataclass(frozen=True, slots=True)
class Judged:
    report: CheckReport
    checks: Checks
    pins: Pins


def checks_of(workflow: WorkflowRow) -> Checks:
    return Checks.model_validate(workflow.checks or {})


async def pins_to_publish(
    session: Session, versions: Versions, tenant_id: UUID, head: Head, version: int, *, renews: bool = False
) -> Pins:
    return await versions.pins_for(session, tenant_id, head.unpublished(), version, renews=renews)


async def judge(parts: Parts, caller: Caller, ref: VersionRef, pins: Pins, checks: Checks) -> Judged:
    """The version must exist."""
    async with parts.database.session() as session:
        canvas = await parts.versions.canvas(session, caller.tenant_id, *ref)
        catalog = await parts.versions.catalog(session, caller.tenant_id, canvas, ref.workflow_id, pins)
    diagnostics = await asyncio.to_thread(
        lambda: validate_with_callees(Flow(canvas, catalog), parts.settings)
    )
    report = CheckReport(
        **ref._asdict(), passed=False, pins=pins, diagnostics=diagnostics, rules=[], cases=[]
    )
    if not errors_in(diagnostics):
        program = await asyncio.to_thread(compile_program, ref, canvas, catalog, None)
        run_code = code_runner(parts.executor, caller, parts.settings.needed("internal_secret"))
        report.cases = await try_cases(checks.cases, program, parts.settings.limits_alone(), run_code)
        report.rules = await _proved(parts, caller, ref, pins, checks) if checks.rules else []
        report.passed = not shortfalls(report)
    return Judged(report, checks, pins)


def shortfalls(report: CheckReport) -> list[str]:
    """A rule that is unknown counts too."""
    return [
        *(f"the rule {rule.name!r} is {rule.verdict}" for rule in report.rules if rule.verdict != "holds"),
        *(f"the case {case.name!r} fails" for case in report.cases if not case.passed),
    ]


async def _proved(
    parts: Parts, caller: Caller, ref: VersionRef, pins: Pins, checks: Checks
) -> list[RuleResult]:
    workflow_id, branch = split_line(ref.workflow_id)
    async with parts.database.session() as session:
        head = await parts.versions.head(session, caller.tenant_id, workflow_id, branch)
        choose = partial(pins_to_publish, session, parts.versions, caller.tenant_id, head, ref.version)
        renews = await choose() != pins
        can_be_proved = not renews or await choose(renews=True) == pins
    if not can_be_proved:
        reason = "It cannot be proved of this version with these pins. Save a new version, and publish that."
        return [RuleResult(name=rule.name, verdict="unknown", reason=reason) for rule in checks.rules]
    request = ProofRequest(version=ref.version, rules=checks.rules, explore=False, renew_pins=renews)
    headers, path = (
        caller.headers(parts.settings.needed("internal_secret")),
        route("workflows", workflow_id, "proofs"),
    )
    try:
        return (
            await parts.reasoner.call(
                Proof, "POST", path, request, params=given(branch=branch), headers=headers
            )
        ).rules
    except EdgewiseError as error:
        raise Unavailable("service_unavailable", f"The rules cannot be proved at present. {error}") from None
