"""What it takes to draw a version: all that follows from its nodes' types and settings."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from edgewise.models.common import VersionNumber
from edgewise.models.editing import NodeOutline, Outline
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.captions import captions
from edgewise_core.analysis.findings import findings
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.inventory import rule_paths
from edgewise_core.analysis.sources import Reader, Sources
from edgewise_core.language.expressions import reads_in
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values.paths import NotationError, Path
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.get("/workflows/{workflow_id}/outline")
async def get_outline(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    version: VersionNumber | None = None,
    branch: OnBranch = None,
) -> Outline:
    """Each node's outcomes and what it does in words, and the findings on how the nodes are connected."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch, or_deleted=bool(version))
        workflow_id = head.workflow_id
        number = head.existing(version or head.latest)
        canvas = await versions.canvas(session, tenant_id, workflow_id, number)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)

    def outline() -> Outline:
        flow = Flow(canvas, catalog)
        sources = Sources(flow)
        nodes = {node_id: _outline_of(flow, node, sources) for node_id, node in flow.nodes.items()}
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


def _paths_read(node: TypedNode, sources: Sources) -> Iterator[Path]:
    """Resolved, so that `input.born.year` in a formula reads `input.born`."""
    for field, moment, expression in node.expressions():
        if not field.startswith("writes."):
            with suppress(NotationError):  # validation reports it
                tree = sources.resolved(expression.tree, Reader(node.id, moment))
                yield from (read.path for read in reads_in(tree))
    for table in node.config.tables():
        yield from (read.path for read in reads_in(sources.resolved(table, Reader(node.id))))


def _outline_of(flow: Flow, node: TypedNode, sources: Sources) -> NodeOutline:
    paths = _paths_read(node, sources)
    whole_fields = (Path.of("state", path.head) if path.root == "state" else path for path in paths)
    caption, outcome_captions = captions(flow, node)
    return NodeOutline(
        kind=node.type.kind,
        summary=node.summary,
        outcomes=None if node.outcomes is None else list(node.outcomes),
        outcome_reasons=dict(node.config.explain_outcomes()),
        caption=caption,
        outcome_captions=outcome_captions,
        is_effect=node.is_effect,
        reads=list(dict.fromkeys(map(str, whole_fields))),
    )
