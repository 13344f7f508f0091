"""Keeps each version of a tenant's own activities."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import func
from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, select

from edgewise_authoring.tables import ActivityRow
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.values import canonical
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Caller


class Revision(NamedTuple):
    before: ActivityRow | None
    after: ActivityRow
    """The same row if nothing changes."""


async def declare(
    transaction: Session,
    caller: Caller,
    declarations: Mapping[str, ActivityDeclaration | None],
    base_version: int | None = None,
) -> dict[str, int]:
    """Returns the version of each. An unchanged one makes no version, and None retires one."""
    await lock_catalog(transaction, caller)
    revisions = await revise(transaction, caller, declarations, base_version)
    transaction.add_all(each.after for each in revisions.values())
    return {name: each.after.version for name, each in revisions.items()}


async def lock_catalog(transaction: Session, caller: Caller) -> None:
    await transaction.exec(
        select(func.pg_advisory_xact_lock(func.hashtextextended(str(caller.tenant_id), 0)))
    )


async def revise(
    session: Session,
    caller: Caller,
    declarations: Mapping[str, ActivityDeclaration | None],
    base_version: int | None = None,
) -> dict[str, Revision]:
    """The rows that these would be. None is stored yet."""
    query = (
        select(ActivityRow)
        .ext(distinct_on(col(ActivityRow.type)))
        .where(ActivityRow.tenant_id == caller.tenant_id, col(ActivityRow.type).in_(list(declarations)))
        .order_by(col(ActivityRow.type), col(ActivityRow.version).desc())
    )
    newest = {row.type: row for row in await session.exec(query)}
    return await asyncio.to_thread(
        lambda: {
            name: _revision(caller, name, declaration, newest.get(name), base_version)
            for name, declaration in declarations.items()
        }
    )


def _revision(
    caller: Caller,
    name: str,
    declaration: ActivityDeclaration | None,
    newest: ActivityRow | None,
    base_version: int | None,
) -> Revision:
    # A tenant that had the name before a built-in type took it may go on using it.
    if newest is None and name in BUILT_IN_TYPES:
        raise Conflict("built_in_type", f"{name} is a built-in type. Give your activity another.")
    if base_version not in (None, current := newest.version if newest and newest.declaration else 0):
        detail = f"{name} has changed since you read it. Read it again and reapply your change."
        raise Conflict("version_conflict", detail, current_version=current)
    fields = declaration.model_dump() if declaration else None
    if newest and canonical(newest.declaration) == canonical(fields):
        return Revision(newest, newest)
    abridged = declaration.abridged() if declaration else None
    row = ActivityRow(
        tenant_id=caller.tenant_id,
        type=name,
        version=newest.version + 1 if newest else 1,
        declaration=fields,
        abridged=abridged.model_dump() if abridged else None,
        created_at=datetime.now(UTC),
        created_by=caller.user,
    )
    return Revision(newest, row)
