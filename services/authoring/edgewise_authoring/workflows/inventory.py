"""What an author can choose from at a node."""

import asyncio
from typing import Annotated

from fastapi import Query

from edgewise.models.common import VersionNumber
from edgewise.models.editing import AuthoringInventory
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.inventory import inventory
from edgewise_platform.refusals import Conflict, NotFound
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.get("/workflows/{workflow_id}/contract")
async def get_inventory(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    version: Annotated[
        VersionNumber | None, Query(description="If it is not the latest, the reply is 409")
    ] = None,
    node_id: str | None = None,
    branch: OnBranch = None,
) -> AuthoringInventory:
    """The contract, and every path that can be read or written at a node, or else in the output bindings."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        workflow_id = head.workflow_id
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
