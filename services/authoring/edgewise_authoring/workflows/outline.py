"""What it takes to draw a version: all that follows from its nodes' types and settings."""

import asyncio

from edgewise.models.common import VersionNumber
from edgewise.models.editing import NodeOutline, Outline
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.findings import findings
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.inventory import rule_paths
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values.paths import Path
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.get("/workflows/{workflow_id}/outline")
async def get_outline(
    caller: Viewer, workflow_id: str, authoring: Authoring, version: VersionNumber | None = None
) -> Outline:
    """Each node's outcomes and what it does in words, and the findings on how the nodes are connected."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        number = head.existing(version or head.latest)
        canvas = await versions.canvas(session, tenant_id, workflow_id, number)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)

    def outline() -> Outline:
        flow = Flow(canvas, catalog)
        nodes = {node_id: _outline_of(node) for node_id, node in flow.nodes.items()}
        paths, is_cut = rule_paths(flow)
        return Outline(
            **vars(findings(flow)),
            workflow_id=workflow_id,
            version=number,
            nodes=nodes,
            rule_paths=paths,
            has_more_rule_paths=is_cut,
        )

    return await asyncio.to_thread(outline)


def _outline_of(node: TypedNode) -> NodeOutline:
    paths = (path for field, (path, _) in node.reads if not field.startswith("writes."))
    whole_fields = (Path.of("state", path.head) if path.root == "state" else path for path in paths)
    return NodeOutline(
        kind=node.type.kind,
        summary=node.config.summary(),
        outcomes=None if node.outcomes is None else list(node.outcomes),
        outcome_reasons=dict(node.config.explain_outcomes()),
        is_effect=node.is_effect,
        reads=list(dict.fromkeys(map(str, whole_fields))),
    )
