"""Reads the version that a request for advice names."""

import asyncio
from typing import Annotated

from fastapi import Depends

from edgewise.models.common import VersionNumber
from edgewise_core.analysis.flow import Flow
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_reasoner.habits import Subject
from edgewise_reasoner.parts import Reasoner


async def _subject(
    caller: Viewer,
    workflow_id: str,
    reasoner: Reasoner,
    version: VersionNumber | None = None,
    branch: OnBranch = None,
) -> Subject:
    tenant_id, versions = caller.tenant_id, reasoner.versions
    async with reasoner.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        version = head.existing(version or head.latest)
        canvas = await versions.canvas(session, tenant_id, head.workflow_id, version)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)
    flow = await asyncio.to_thread(Flow, canvas, catalog)
    return Subject(head.workflow_id, version, flow, await reasoner.peers.of(tenant_id, workflow_id))


Asked = Annotated[Subject, Depends(_subject)]
