import asyncio
import pickle
from uuid import UUID

import structlog

from edgewise.models.proofs import Equivalence, Proof, ProofRequest, RuleResult
from edgewise_core.analysis.flow import Flow
from edgewise_core.running.program import VersionRef
from edgewise_core.values.wire import load_model
from edgewise_platform.database import Session
from edgewise_platform.processes import TooMuchOutput, python_module, run_bounded
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router
from edgewise_reasoner.parts import Parts, Reasoner
from edgewise_reasoner.proofs.job import Job, Source

log = structlog.get_logger()
routes = router("proofs")

_GRACE_SECONDS = 15
_MOST_OUTPUT_BYTES = 50_000_000


@routes.post("/workflows/{workflow_id}/proofs")
async def prove(caller: Viewer, workflow_id: str, body: ProofRequest, reasoner: Reasoner) -> Proof:
    """Nothing is run or stored. What cannot be settled is unknown, and never counts as proved."""
    async with reasoner.database.session() as session:
        head = await reasoner.versions.head(session, caller.tenant_id, workflow_id)
        version = body.version or head.latest
        sources = [
            await _source(
                session, reasoner, caller.tenant_id, head.unpublished(), version, renews=body.renew_pins
            )
        ]
        if body.compare_to:
            sources.append(await _source(session, reasoner, caller.tenant_id, head, body.compare_to))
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


async def _source(
    session: Session, reasoner: Parts, tenant_id: UUID, head: Head, version: int, *, renews: bool = False
) -> Source:
    """Refuses a version that is invalid."""
    ref = VersionRef(head.workflow_id, head.existing(version))
    pins = await reasoner.versions.pins_for(session, tenant_id, head, version, renews=renews)
    flow = (await reasoner.versions.compile(session, tenant_id, ref, pins, reasoner.limits)).flow
    return Source(ref, flow.canvas, flow.catalog)


def _nothing_known(job: Job, reason: str) -> Proof:
    request, (ref, canvas, catalog) = job.request, job.sources[0]
    unknown = [step.id for step in Flow(canvas, catalog).steps] if request.explore else []
    return Proof(
        **ref._asdict(),
        unknown=unknown,
        reasons=dict.fromkeys(unknown, reason),
        rules=[RuleResult(name=rule.name, verdict="unknown", reason=reason) for rule in request.rules],
        comparison=Equivalence(verdict="unknown", reason=reason) if request.compare_to else None,
    )
