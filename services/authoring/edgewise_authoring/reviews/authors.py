"""Who had a hand in what would go live, and so cannot approve it."""

from collections.abc import Iterable, Mapping
from uuid import UUID

from sqlalchemy import or_
from sqlmodel import col, select

from edgewise.models.common import Pins
from edgewise_authoring.reviews.subjects import Subject
from edgewise_authoring.tables import ActivityRow, ChangeRequestRow, VersionRow, WorkflowRow
from edgewise_authoring.versions.info import WITHOUT_CANVAS
from edgewise_core.running.program import VersionRef
from edgewise_core.values.lines import SEPARATOR, line_id, main_of
from edgewise_platform.database import Session


async def authors_of(session: Session, request: ChangeRequestRow, subject: Subject) -> list[str]:
    tenant_id, live = request.tenant_id, subject.live
    authors = {request.created_by}
    authors |= await _writers(session, tenant_id, subject.ref, [live.version] if live else [])
    for name, version, earlier in _repinned(subject.pins, live.pins if live else Pins(), "workflows"):
        # One that needs approval has had its own.
        if not (await session.get_one(WorkflowRow, (tenant_id, name))).require_approval:
            authors |= await _writers(session, tenant_id, VersionRef(name, version), earlier)
    for name, version, earlier in _repinned(subject.pins, live.pins if live else Pins(), "activities"):
        declared = select(ActivityRow.created_by).filter_by(tenant_id=tenant_id, type=name)
        authors.update(
            await session.exec(declared.where(col(ActivityRow.version).between(min(earlier) + 1, version)))
        )
    return sorted(authors)


def _pinned(pins: Pins, kind: str) -> set[tuple[str, int]]:
    return set(getattr(pins, kind).items()).union(*(_pinned(inner, kind) for inner in pins.within.values()))


def _repinned(pins: Pins, live: Pins, kind: str) -> Iterable[tuple[str, int, list[int]]]:
    """What is in use already, and would have another version. Each comes with the versions that it has."""
    before = _pinned(live, kind)
    for name, version in _pinned(pins, kind) - before:
        if earlier := [each for other, each in before if other == name]:
            yield name, version, earlier


async def _writers(session: Session, tenant_id: UUID, ref: VersionRef, since: list[int]) -> set[str]:
    """Of the versions that led to this one, on any branch, and that did not lead to one of `since`."""
    workflow_id, line = main_of(ref.workflow_id), col(VersionRow.workflow_id)
    query = select(VersionRow).filter_by(tenant_id=tenant_id).options(WITHOUT_CANVAS)
    query = query.where(or_(line == workflow_id, line.startswith(workflow_id + SEPARATOR, autoescape=True)))
    rows = {VersionRef(row.workflow_id, row.version): row for row in await session.exec(query)}
    new = _ancestors(rows, [ref]) - _ancestors(rows, [VersionRef(workflow_id, each) for each in since])
    written = (rows[each] for each in new)
    return {
        name
        for row in written
        if "merged_branch" not in row.details
        or row.details.get("resolved")  # others only bring edits together
        for name in (row.written_by, row.created_by)
    }


def _ancestors(rows: Mapping[VersionRef, VersionRow], pending: list[VersionRef]) -> set[VersionRef]:
    found = set()
    while pending:
        if (ref := pending.pop()) in found or ref not in rows:
            continue
        found.add(ref)
        row = rows[ref]
        if branch := row.details.get("merged_branch"):
            pending.append(
                VersionRef(line_id(main_of(ref.workflow_id), branch), row.details["merged_version"])
            )
        if row.change_type != "branch":
            pending.append(ref._replace(version=row.details.get("restored_from") or ref.version - 1))
    return found
