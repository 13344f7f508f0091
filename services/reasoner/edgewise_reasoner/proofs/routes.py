import time
from uuid import UUID

from edgewise.models.common import Pins
from edgewise.models.proofs import Proof, ProofRequest
from edgewise_core.running.program import VersionRef
from edgewise_platform.database import Session
from edgewise_platform.refusals import Invalid
from edgewise_platform.versions import Head, Versions
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router
from edgewise_reasoner.parts import Parts, Reasoner
from edgewise_reasoner.proofs.job import Job, Source
from edgewise_reasoner.proofs.solving import solve

routes = router("proofs")


@routes.post("/workflows/{workflow_id}/proofs")
async def prove(
    caller: Viewer, workflow_id: str, body: ProofRequest, reasoner: Reasoner, branch: OnBranch = None
) -> Proof:
    """Nothing is run or stored. What cannot be settled is unknown, and never counts as proved."""
    deadline = time.monotonic() + body.seconds
    async with reasoner.database.session() as session:
        head = await reasoner.versions.head(session, caller.tenant_id, workflow_id, branch)
        ref = VersionRef(head.workflow_id, head.existing(body.version or head.latest))
        pins = await _pins(session, reasoner.versions, caller.tenant_id, head, ref, body)
        sources = [await _source(session, reasoner, caller.tenant_id, ref, pins)]
        if body.compare_to:
            head = await reasoner.versions.head(session, caller.tenant_id, workflow_id)
            ref = VersionRef(workflow_id, head.existing(body.compare_to))
            pins = await reasoner.versions.pins_for(session, caller.tenant_id, head, ref.version)
            sources.append(await _source(session, reasoner, caller.tenant_id, ref, pins))
    return await solve(Job(body, sources, reasoner.limits.limits_alone(), deadline), reasoner.provers.taken())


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
