"""Reads a tenant's own activities from authoring's schema. Each version of one never changes."""

import asyncio
from collections.abc import Collection, Mapping
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import JSON, Integer, Text, Uuid, any_, bindparam, cast, column, func, table, tuple_
from sqlalchemy.dialects.postgresql import ARRAY, distinct_on
from sqlmodel import select

from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.tenant_activity import ActivityDeclaration
from edgewise_core.values.wire import load_model
from edgewise_platform.database import Session

_ACTIVITIES = table(
    "activities",
    column("tenant_id", Uuid),
    column("type", Text),
    column("version", Integer),
    column("declaration", JSON),
    column("abridged", JSON),
    schema="authoring",
)
_NEWEST = (
    select(_ACTIVITIES.c.type, _ACTIVITIES.c.version, _ACTIVITIES.c.declaration.is_(None))
    .ext(distinct_on(_ACTIVITIES.c.type))
    .where(_ACTIVITIES.c.tenant_id == bindparam("tenant_id"))
    .order_by(_ACTIVITIES.c.type, _ACTIVITIES.c.version.desc())
)
_NEWEST_OF_TYPES = _NEWEST.where(_ACTIVITIES.c.type == any_(bindparam("types", type_=ARRAY(Text))))
_LISTED = _NEWEST.with_only_columns(
    _ACTIVITIES.c.type,
    _ACTIVITIES.c.version,
    cast(func.coalesce(_ACTIVITIES.c.abridged, _ACTIVITIES.c.declaration), Text),
)


class Listed(NamedTuple):
    version: int
    type: NodeType


async def listed_activities(session: Session, tenant_id: UUID) -> dict[str, Listed]:
    """The newest version of each that has not been retired. The operations of APIs are abridged."""
    rows = (await (await session.connection()).execute(_LISTED, {"tenant_id": tenant_id})).all()

    def read() -> dict[str, Listed]:
        return {
            name: Listed(version, load_model(ActivityDeclaration, text).as_type(name))
            for name, version, text in sorted(rows)
            if text
        }

    return await asyncio.to_thread(read) if rows else {}


async def current_activities(session: Session, tenant_id: UUID, types: Collection[str]) -> dict[str, int]:
    """The newest version of each of these that has not been retired."""
    rows = await session.exec(_NEWEST_OF_TYPES, params={"tenant_id": tenant_id, "types": list(types)})
    return {name: version for name, version, is_retired in rows if not is_retired}


async def activity_types(
    session: Session, tenant_id: UUID, versions: Mapping[str, int]
) -> dict[str, NodeType]:
    declarations = await activity_declarations(session, tenant_id, versions.items())
    return {name: declaration.as_type(name) for (name, _), declaration in declarations.items()}


async def activity_declarations(
    session: Session, tenant_id: UUID, versions: Collection[tuple[str, int]]
) -> dict[tuple[str, int], ActivityDeclaration]:
    if not versions:
        return {}
    query = select(_ACTIVITIES.c.type, _ACTIVITIES.c.version, _ACTIVITIES.c.declaration).where(
        _ACTIVITIES.c.tenant_id == tenant_id,
        tuple_(_ACTIVITIES.c.type, _ACTIVITIES.c.version).in_(list(versions)),
        _ACTIVITIES.c.declaration.is_not(None),
    )
    return {
        (name, version): ActivityDeclaration.model_validate(fields)
        for name, version, fields in await session.exec(query)
    }
