"""Follows one field's data through one version, of any line."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from edgewise.models.common import VersionNumber
from edgewise.models.editing import Lineage, Reach
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.lineage import NODE, fields_of, flows_in, stores_in
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.get("/workflows/{workflow_id}/lineage")
async def get_lineage(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    field: str | None = None,
    version: VersionNumber | None = None,
    branch: OnBranch = None,
) -> Lineage:
    """Where the data of `field`, such as `input.amount`, may come from and go within this workflow."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        number = head.existing(version or head.latest)
        canvas = await versions.canvas(session, tenant_id, head.workflow_id, number)
        catalog = await versions.catalog(session, tenant_id, canvas, head.workflow_id)

    def trace() -> Lineage:
        flow = Flow(canvas, catalog)
        fields = fields_of(flow)
        names = list(map(str, fields))
        if field is not None and field not in names:
            raise NotFound("field_not_found", f"Version {number} has no field {field[:300]}.")
        links = [(each.source, each.target) for each in flows_in(flow, fields) if not each.callee]
        before, after = _reached(field, (link[::-1] for link in links)), _reached(field, links)
        stores = list(stores_in(flow, fields))
        before |= {NODE + each.node_id for each in stores if each.targets & {field, *before}}
        after |= {NODE + each.node_id for each in stores if each.sources & {field, *after}}

        def listed(places: set[str]) -> Reach:
            return Reach(
                fields=[name for name in names if name in places and name != field],
                nodes=[step.id for step in flow.steps if NODE + step.id in places],
            )

        return Lineage(
            workflow_id=head.workflow_id,
            version=number,
            fields=names,
            comes_from=listed(before),
            goes_to=listed(after),
        )

    return await asyncio.to_thread(trace)


def _reached(start: str | None, links: Iterable[tuple[str, str]]) -> set[str]:
    following: defaultdict[str | None, set[str]] = defaultdict(set)
    for source, target in links:
        following[source].add(target)
    found: set[str] = set()
    waiting = [start]
    while waiting:
        new = following[waiting.pop()] - found
        found |= new
        waiting += new
    return found
