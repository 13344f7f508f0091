"""Help for an author: what is wrong, and what can be chosen."""

import asyncio
from typing import Annotated

from fastapi import Query

from edgewise.models.common import VersionNumber
from edgewise.models.editing import AuthoringInventory, ValidateRequest, Validation
from edgewise_authoring.parts import Authoring
from edgewise_core.completion import complete
from edgewise_core.diagnostics import Diagnostic, errors_in
from edgewise_core.flow import Flow
from edgewise_core.inventory import inventory
from edgewise_core.validation.callees import validate_with_callees
from edgewise_platform.intake import assemble, unknown_keys
from edgewise_platform.refusals import Conflict, NotFound
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import CANVAS_LIMITS, router

routes = router("workflows")


@routes.post("/workflows/{workflow_id}/validate", dependencies=[CANVAS_LIMITS])
async def validate_workflow(
    caller: Viewer, workflow_id: str, body: ValidateRequest, authoring: Authoring
) -> Validation:
    """Everything that would stop it from being published, in its sub-workflows too, and all the warnings."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        version = head.existing(body.version or head.latest)
        stored = await versions.canvas(session, tenant_id, workflow_id, version)
        canvas = assemble(body, stored) if body.model_fields_set - {"version"} else stored
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)

    def diagnose() -> list[Diagnostic]:
        flow = Flow(stored if canvas is stored else complete(canvas, catalog, stored), catalog)
        return validate_with_callees(flow, authoring.settings)

    diagnostics = await asyncio.to_thread(diagnose) + unknown_keys(body)
    return Validation(
        workflow_id=workflow_id, version=version, valid=not errors_in(diagnostics), diagnostics=diagnostics
    )


@routes.get("/workflows/{workflow_id}/contract")
async def get_inventory(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    version: Annotated[
        VersionNumber | None, Query(description="If it is not the latest, the reply is 409")
    ] = None,
    node_id: str | None = None,
) -> AuthoringInventory:
    """The contract, and every path that can be read or written at a node, or else in the output bindings."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        if head.existing(version or head.latest) != head.latest:
            detail = f"Version {version} is stale: {workflow_id} is at version {head.latest}. Read it again."
            raise Conflict("version_conflict", detail, current_version=head.latest)
        canvas = await versions.canvas(session, tenant_id, workflow_id, head.latest)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)
    if node_id is not None and all(node.id != node_id for node in canvas.nodes):
        raise NotFound(
            "node_not_found", f"Version {head.latest} of {workflow_id} has no node {node_id[:80]!r}."
        )
    found = await asyncio.to_thread(lambda: inventory(Flow(canvas, catalog), node_id))
    return AuthoringInventory(
        **vars(found), workflow_id=workflow_id, version=head.latest, node_id=node_id, contract=canvas.contract
    )
