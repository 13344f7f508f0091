"""Keeps each version of a tenant's own activities."""

from collections.abc import Mapping
from datetime import UTC, datetime

from sqlalchemy import func
from sqlmodel import col, select

from edgewise_authoring.tables import ActivityRow
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.values import canonical
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Caller


async def declare(
    transaction: Session,
    caller: Caller,
    declarations: Mapping[str, ActivityDeclaration | None],
    base_version: int | None = None,
) -> dict[str, int]:
    """Returns the version of each. An unchanged one makes no version, and None retires one."""
    await transaction.exec(
        select(func.pg_advisory_xact_lock(func.hashtextextended(str(caller.tenant_id), 0)))
    )
    versions = {}
    for activity_type, declaration in declarations.items():
        query = select(ActivityRow).filter_by(tenant_id=caller.tenant_id, type=activity_type)
        newest = (await transaction.exec(query.order_by(col(ActivityRow.version).desc()).limit(1))).first()
        # A tenant that had the name before a built-in type took it may go on using it.
        if newest is None and activity_type in BUILT_IN_TYPES:
            raise Conflict(
                "built_in_type", f"{activity_type} is a built-in type. Give your activity another."
            )
        if base_version not in (None, current := newest.version if newest and newest.declaration else 0):
            detail = f"{activity_type} has changed since you read it. Read it again and reapply your change."
            raise Conflict("version_conflict", detail, current_version=current)
        fields = declaration.model_dump() if declaration else None
        if newest is None or canonical(newest.declaration) != canonical(fields):
            newest = ActivityRow(
                tenant_id=caller.tenant_id,
                type=activity_type,
                version=newest.version + 1 if newest else 1,
                declaration=fields,
                created_at=datetime.now(UTC),
                created_by=caller.user,
            )
            transaction.add(newest)
        versions[activity_type] = newest.version
    return versions
