"""Finds the live changes that publishing a version would drop, such as a hot fix made after it."""

import asyncio
from collections.abc import Mapping
from typing import TypeVar
from uuid import UUID

from sqlmodel import select

from edgewise.models.history import Diff
from edgewise_authoring.history.publications import last_of_version
from edgewise_authoring.tables import VersionRow
from edgewise_core.canvas import Canvas
from edgewise_core.changes.diff import (
    CanvasDiff,
    EdgeChanges,
    Modified,
    NodeChanges,
    diff,
    following_renames,
    summarise,
)
from edgewise_core.changes.fields import FieldChange
from edgewise_platform.database import Session
from edgewise_platform.versions import Head, Versions

_Changes = TypeVar("_Changes", NodeChanges, EdgeChanges)


async def lacking_live_changes(
    session: Session, versions: Versions, tenant_id: UUID, head: Head, version: int
) -> Diff | None:
    """None for a version that was live, or a restored copy of one: going back to that is deliberate."""
    workflow_id, live = head.workflow_id, head.published
    if live is None:
        return None
    restores = select(VersionRow.version, VersionRow.details).filter_by(
        tenant_id=tenant_id, workflow_id=workflow_id, change_type="restore"
    )
    origins = {copy: details.get("restored_from") for copy, details in await session.exec(restores)}
    same: int | None = version
    while same:
        if await last_of_version(session, tenant_id, workflow_id, same):
            return None
        same = origins.get(same)
    if (shared := _common_ancestor(version, live, origins)) == live:
        return None
    canvases = [
        await versions.canvas(session, tenant_id, workflow_id, each) for each in (shared, version, live)
    ]
    lacking = await asyncio.to_thread(_lacking, *canvases)
    if lacking is None:
        return None
    return Diff(**vars(lacking), workflow_id=workflow_id, from_version=version, to_version=live)


def _common_ancestor(one: int, other: int, origins: Mapping[int, int | None]) -> int:
    """A version is made from the one before it, unless it restores another."""
    while one != other:
        later = max(one, other)
        one, other = origins.get(later) or later - 1, min(one, other)
    return one


def _lacking(shared: Canvas, candidate: Canvas, live: Canvas) -> CanvasDiff | None:
    """How the live version differs from the candidate, in the places where it was itself changed."""
    made, apart = diff(shared, live), diff(candidate, live)
    found = CanvasDiff(
        summary="",
        nodes=_parts_touched(apart.nodes, made.nodes),
        edges=_parts_touched(apart.edges, made.edges),
        contract=_fields_touched(apart.contract, made.contract),
        details=_fields_touched(apart.details, made.details),
        moved=[],
    )
    found.summary = summarise(found, following_renames(candidate, live)[0], live)
    return found if any(found.counts().values()) or found.contract or found.details else None


def _parts_touched(apart: _Changes, made: _Changes) -> _Changes:
    whole = {part.id for part in made.added} | {part.id for part in made.removed}
    renamed = {part.id for part in made.renamed}
    edited = {part.id: part.changes for part in made.modified}
    touched = whole | renamed | edited.keys()
    modified = [
        Modified(id=part.id, changes=changes)
        for part in apart.modified
        if (
            changes := part.changes
            if part.id in whole
            else _fields_touched(part.changes, edited.get(part.id, []))
        )
    ]
    return type(apart)(
        added=[part for part in apart.added if part.id in touched],
        removed=[part for part in apart.removed if part.id in whole],
        modified=modified,
        renamed=[part for part in apart.renamed if part.id in renamed],
        order=None,
    )


def _fields_touched(apart: list[FieldChange], made: list[FieldChange]) -> list[FieldChange]:
    """Those at, inside or around a field that was changed."""
    changed = {change.pointer for change in made}
    around = {outer for pointer in changed for outer in _with_outer(pointer)}
    return [each for each in apart if each.pointer in around or changed & _with_outer(each.pointer)]


def _with_outer(pointer: str) -> set[str]:
    parts = pointer.split("/")
    return {"/".join(parts[:length]) for length in range(2, len(parts) + 1)}
