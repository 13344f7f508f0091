"""Which workflows would stop being valid if an API's operations changed."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from uuid import UUID

from sqlalchemy import Text, cast, func
from sqlmodel import col, select

from edgewise.models.catalog import BrokenWorkflow
from edgewise_authoring.tables import VersionRow, WorkflowRow
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Diagnostic, errors_in
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.values.lines import split_line
from edgewise_platform.database import Session
from edgewise_platform.versions import Versions, types_in

Changes = Mapping[str, ActivityDeclaration | None]
"""By type. None removes one."""


async def broken_by(
    session: Session, versions: Versions, tenant_id: UUID, api: str, changes: Changes
) -> list[BrokenWorkflow]:
    """Latest versions, on branches too. What is published has its operations pinned."""
    mentioning = (
        select(WorkflowRow.workflow_id, WorkflowRow.version, WorkflowRow.published_version)
        .join(VersionRow)
        .where(WorkflowRow.tenant_id == tenant_id, col(WorkflowRow.archived_at).is_(None))
        .where(VersionRow.version == WorkflowRow.version)
        .where(func.strpos(cast(VersionRow.canvas, Text), f'"{api}.') > 0)
        .order_by(col(WorkflowRow.workflow_id))
    )
    found = []
    for line, version, published in (await session.exec(mentioning)).all() if changes else ():
        canvas = await versions.canvas(session, tenant_id, line, version)
        if not (used := {name: changes[name] for name in types_in(canvas) & changes.keys()}):
            continue
        catalog = await versions.catalog(session, tenant_id, canvas, line)
        if errors := await asyncio.to_thread(_new_errors, canvas, catalog, used):
            workflow_id, branch = split_line(line)
            found.append(
                BrokenWorkflow(
                    workflow_id=workflow_id,
                    branch=branch,
                    version=version,
                    is_published=published is not None,
                    diagnostics=errors,
                )
            )
    return found


def _new_errors(canvas: Canvas, catalog: Catalog, changes: Changes) -> list[Diagnostic]:
    kept = {name: each for name, each in catalog.activities.items() if name not in changes}
    changed = {name: each.as_type(name) for name, each in changes.items() if each}
    before = errors_in(validate(Flow(canvas, catalog)))
    after = errors_in(validate(Flow(canvas, replace(catalog, activities=kept | changed))))
    # Errors that come to light once an unknown type is known were there all along.
    unknown = {each.node_id for each in before if each.code in ("unknown_node_type", "unknown_tool")}
    known = {(each.code, each.node_id, each.edge_id, each.field) for each in before}
    return [
        each
        for each in after
        if (each.code, each.node_id, each.edge_id, each.field) not in known and each.node_id not in unknown
    ]
