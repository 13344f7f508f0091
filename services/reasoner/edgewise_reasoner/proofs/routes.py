import asyncio
import pickle
from uuid import UUID

import structlog

from edgewise.models.common import Pins
from edgewise.models.proofs import Equivalence, Proof, ProofRequest, RuleResult
from edgewise_core.analysis.flow import Flow
from edgewise_core.running.program import VersionRef
from edgewise_core.values.wire import load_model
from edgewise_platform.database import Session
from edgewise_platform.processes import TooMuchOutput, python_module, run_bounded
from edgewise_platform.refusals import Invalid
from edgewise_platform.versions import Head, Versions
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router
from edgewise_reasoner.parts import Parts, Reasoner
from edgewise_reasoner.proofs.job import Job, Source, not_analysed, tables_in

log = structlog.get_logger()
routes = router("proofs")

_GRACE_SECONDS = 15
_MOST_OUTPUT_BYTES = 50_000_000


@routes.post("/workflows/{workflow_id}/proofs")
async def prove(caller: Viewer, workflow_id: str, body: ProofRequest, reasoner: Reasoner) -> Proof:
    """Nothing is run or stored. What cannot be settled is unknown, and never counts as proved."""
    async with reasoner.database.session() as session:
        head = await reasoner.versions.head(session, caller.tenant_id, workflow_id)
        ref = VersionRef(workflow_id, head.existing(body.version or head.latest))
        pins = await _pins(session, reasoner.versions, caller.tenant_id, head, ref, body)
        sources = [await _source(session, reasoner, caller.tenant_id, ref, pins)]
        if body.compare_to:
            ref = VersionRef(workflow_id, head.existing(body.compare_to))
            pins = await reasoner.versions.pins_for(session, caller.tenant_id, head, ref.version)
            sources.append(await _source(session, reasoner, caller.tenant_id, ref, pins))
    job = Job(body, sources, reasoner.limits.limits_alone())
    async with reasoner.provers:
        try:
            exited = await run_bounded(
                python_module("edgewise_reasoner.proofs.worker"),
                await asyncio.to_thread(pickle.dumps, job),
                seconds=body.seconds + _GRACE_SECONDS,
                max_output_bytes=_MOST_OUTPUT_BYTES,
            )
        except (TimeoutError, TooMuchOutput):
            return _nothing_known(job, "The workflow is too large for the solver in this time.")
    if exited.status:
        log.error("proof_failed", workflow_id=workflow_id, errors=exited.errors)
        return _nothing_known(job, "The solver failed. The server's log has the cause.")
    return load_model(Proof, exited.output)


async def _pins(
    session: Session, versions: Versions, tenant_id: UUID, head: Head, ref: VersionRef, request: ProofRequest
) -> Pins:
    if not request.taking_up:
        return await versions.pins_for(
            session, tenant_id, head.unpublished(), ref.version, renews=request.renew_pins
        )
    supposed = [
        await versions.as_if_published(session, tenant_id, *each) for each in request.taking_up.items()
    ]
    canvas = await versions.canvas(session, tenant_id, *ref)
    pins = await versions.pin(session, tenant_id, canvas, ref.workflow_id, supposed)
    for name, version in request.taking_up.items():
        if pins.workflows.get(name) != version:
            detail = f"Publishing {ref.workflow_id} would not take up version {version} of {name}."
            raise Invalid("invalid_request", detail)
    return pins


async def _source(session: Session, reasoner: Parts, tenant_id: UUID, ref: VersionRef, pins: Pins) -> Source:
    """Refuses a version that is invalid."""
    flow = (await reasoner.versions.compile(session, tenant_id, ref, pins, reasoner.limits)).flow
    return Source(ref, flow.canvas, flow.catalog)


def _nothing_known(job: Job, reason: str) -> Proof:
    request, (ref, canvas, catalog) = job.request, job.sources[0]
    flow = Flow(canvas, catalog)
    unknown = [step.id for step in flow.steps] if request.explore else []
    return Proof(
        **ref._asdict(),
        unknown=unknown,
        reasons=dict.fromkeys(unknown, reason),
        tables=[not_analysed(node.id, reason) for node, _ in tables_in(flow) if request.explore],
        rules=[RuleResult(name=rule.name, verdict="unknown", reason=reason) for rule in request.rules],
        comparison=Equivalence(verdict="unknown", reason=reason) if request.compare_to else None,
    )
