"""The one way in which a version is made."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import select

from edgewise.intake import refuse_oversized
from edgewise.models.workflows import Authorship, RelationUpdates, Saved
from edgewise_authoring.parts import Parts
from edgewise_authoring.pasted.refusing import check_credentials
from edgewise_authoring.relations.changes import record_changes, relation_updates
from edgewise_authoring.tables import DeletionRow, VersionRow, WorkflowRow
from edgewise_authoring.versions.info import read_version_info, version_info, version_rows
from edgewise_authoring.versions.lost_edits import Values, authored, lost_places, others_turns
from edgewise_authoring.versions.preconditions import Base
from edgewise_authoring.versions.reads import last_read, note_read
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.changes.diff import CanvasDiff, EdgeChanges, diff, edge_changes
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import line_id, main_of, split_line
from edgewise_core.values.model import is_workflow_id
from edgewise_core.values.paths import Part, pointer
from edgewise_core.values.wire import is_identical
from edgewise_platform.database import Session, searchable
from edgewise_platform.events import WORKFLOWS_STREAM, WorkflowChanged
from edgewise_platform.refusals import Conflict, PreconditionRequired
from edgewise_platform.versions import Deleted, Head, archived, no_such_workflow
from edgewise_platform.web.callers import Caller


@dataclass(frozen=True, slots=True)
class Cause:
    """What led to a version."""

    change_type: str | None = None
    """By default `created`, `rag_query_applied` or `manual`."""
    reasoner_confidence: float | None = None
    details: JsonObject = field(default_factory=dict)
    made_at: datetime | None = None
    """For a version that comes from an export. It must be later than the one before."""


class _Prepared(NamedTuple):
    canvas: Canvas
    document: JsonObject
    diagnostics: list[Diagnostic]
    changes: CanvasDiff | None
    """None if the canvas is as it was."""


def _prepare(canvas: Canvas, catalog: Catalog, previous: Canvas | None) -> _Prepared:
    document = canvas.model_dump()
    pasted = check_credentials(document, previous)
    if previous and is_identical(document, previous.model_dump()):
        return _Prepared(previous, document, validate(Flow(previous, catalog)) + pasted, None)
    return _Prepared(
        canvas, document, validate(Flow(canvas, catalog)) + pasted, diff(previous or Canvas(), canvas)
    )


def _edges_by_id(changes: CanvasDiff, old: Canvas, new: Canvas) -> EdgeChanges:
    """The diff's own will do, unless it followed a rename or set some changes aside."""
    is_whole = not (changes.nodes.renamed or changes.edges.renamed or changes.reworded)
    return changes.edges if is_whole else edge_changes(old, new)


def _still_moved(positions: JsonObject, old: Canvas, new: Canvas, changes: CanvasDiff) -> JsonObject:
    """A version that places a node has the last word."""
    new_ids = {each.old_id: each.id for each in changes.nodes.renamed}
    places = {node.id: (node.position, node.parent) for node in new.nodes}
    return {
        node_id: positions[node.id]
        for node in old.nodes
        if node.id in positions
        if places.get(node_id := new_ids.get(node.id, node.id))
        == (node.position, new_ids.get(node.parent or "", node.parent))
    }


@dataclass
class Writer:
    """Holds one workflow's lock, inside a transaction."""

    parts: Parts
    transaction: Session
    caller: Caller
    workflow_id: str
    """For a branch, its line's id."""
    row: WorkflowRow | None
    """None for a workflow that does not exist yet."""
    _written: Canvas | None = None
    """The version that this transaction made last, which must stay out of the cache until it commits."""
    _may_undo: bool = True
    """False once a change turns out to name no base that its writer has seen."""

    @property
    def existing(self) -> WorkflowRow:
        if self.row is None:
            raise no_such_workflow(self.workflow_id)
        return self.row

    async def was_deleted(self) -> bool:
        key = self.caller.tenant_id, self.workflow_id
        return self.row is None and await self.transaction.get(DeletionRow, key) is not None

    async def beside(self, workflow_id: str) -> "Writer":
        """For another workflow, which is written in the same transaction."""
        return await _locked(self.parts, self.transaction, self.caller, workflow_id)

    async def head(self) -> Head:
        return await self.parts.versions.head(
            self.transaction, self.caller.tenant_id, *split_line(self.workflow_id)
        )

    async def canvas(self, version: int) -> Canvas:
        return await self.parts.versions.canvas(
            self.transaction, self.caller.tenant_id, self.workflow_id, version
        )

    async def previous(self) -> Canvas | None:
        return self._written or (await self.canvas(self.row.version) if self.row else None)

    async def latest_details(self) -> JsonObject:
        query = version_rows(self.caller.tenant_id, self.workflow_id).filter_by(version=self.existing.version)
        return (await self.transaction.exec(query)).one().details

    async def catalog(self, canvas: Canvas) -> Catalog:
        return await self.parts.versions.catalog(
            self.transaction, self.caller.tenant_id, canvas, self.workflow_id
        )

    async def now(self, after: datetime | None = None) -> datetime:
        """The database's time, made to rise strictly even if its clock is set back."""
        now: datetime = (await self.transaction.exec(select(func.clock_timestamp()))).one()
        return max(now, after + timedelta(microseconds=1)) if after else now

    async def check_base(self, base: Base | None, *, is_seen: bool = True) -> None:
        if self.row is None and base is None:
            return
        row = self.existing
        if row.archived_at:
            raise archived(self.workflow_id)
        versions = base.versions if base else None
        if versions is None and row.require_base_version:
            detail = f"{self.workflow_id} takes a change only with base_version, or its ETag in If-Match."
            raise PreconditionRequired("base_version_required", detail, current_version=row.version)
        if versions is not None and row.version not in versions:
            raise await self._conflict(max(versions, default=None), row.version)
        self._may_undo = versions is not None and is_seen
        if self._may_undo:
            await note_read(self.transaction, self.caller, self.workflow_id, row.version)

    async def save(self, sent: Canvas, authorship: Authorship, cause: Cause) -> Saved:
        refuse_oversized(vars(sent), self.parts.settings)
        catalog = await self.catalog(sent)
        canvas = await asyncio.to_thread(complete, sent, catalog, await self.previous())
        return await self.save_completed(canvas, authorship, cause, catalog)

    async def save_completed(
        self, canvas: Canvas, authorship: Authorship, cause: Cause, catalog: Catalog | None = None
    ) -> Saved:
        """Stores the canvas exactly as it is."""
        refuse_oversized(vars(canvas), self.parts.settings)
        previous = await self.previous()
        prepared = await asyncio.to_thread(_prepare, canvas, catalog or await self.catalog(canvas), previous)
        if prepared.changes is None:
            version, updates = self.existing.version, RelationUpdates()
            info = await read_version_info(self.transaction, self.caller.tenant_id, self.workflow_id, version)
        else:
            if previous and not self._may_undo and cause.change_type != "restore":  # which is to undo
                await self._refuse_lost_edits(previous, canvas)
            if previous and self.existing.positions:
                self.existing.positions = _still_moved(
                    self.existing.positions, previous, canvas, prepared.changes
                )
            row = await self._add_version(prepared, prepared.changes, authorship, cause)
            key = (row.tenant_id, row.workflow_id, row.version)
            edges = await asyncio.to_thread(
                _edges_by_id, prepared.changes, previous or Canvas(), prepared.canvas
            )
            await record_changes(self.transaction, key, edges, previous or Canvas(), prepared.canvas)
            await self.announce()
            info, updates = version_info(row), relation_updates(edges, prepared.canvas, row.version)
        return Saved(
            id=main_of(self.workflow_id),
            workflow_id=self.workflow_id,
            version=info.version_number,
            canvas=prepared.canvas,
            version_info=info,
            diagnostics=prepared.diagnostics,
            changed=prepared.changes is not None,
            relation_updates=updates,
        )

    async def save_copy(self, canvas: Canvas, authorship: Authorship, cause: Cause) -> None:
        """Starts a branch with what another line has stored."""
        changes = await asyncio.to_thread(diff, canvas, canvas)
        changes.summary = "Started the branch."
        await self._add_version(
            _Prepared(canvas, canvas.model_dump(), [], changes), changes, authorship, cause
        )

    async def announce(self) -> None:
        row = self.existing
        event = WorkflowChanged(tenant_id=row.tenant_id, workflow_id=main_of(row.workflow_id))
        await self.parts.outbox.add(self.transaction, WORKFLOWS_STREAM, event)

    async def _add_version(
        self, prepared: _Prepared, changes: CanvasDiff, authorship: Authorship, cause: Cause
    ) -> VersionRow:
        if await self.was_deleted():
            raise Deleted(self.workflow_id, "Its id cannot be used again, so choose another.")
        now = cause.made_at or await self.now(after=self.row.updated_at if self.row else None)
        self._written = canvas = prepared.canvas
        owner: JsonObject = {"tenant_id": self.caller.tenant_id, "workflow_id": self.workflow_id}
        self.row = row = self.row or WorkflowRow(**owner, created_at=now, updated_at=now)
        row.version += 1
        row.updated_at = now
        row.name, row.description, row.domain = map(
            searchable, (canvas.name, canvas.description, canvas.domain)
        )
        row.tags = [searchable(tag) for tag in canvas.tags]
        self.transaction.add(row)
        await self.transaction.flush()

        usual_type = "created" if row.version == 1 else "rag_query_applied" if authorship.query else "manual"
        version = VersionRow(
            **owner,
            version=row.version,
            canvas=prepared.document,
            created_at=now,
            created_by=authorship.user_id or self.caller.user,
            written_by=self.caller.user,
            key_id=self.caller.key_id,
            change_type=cause.change_type or usual_type,
            change_reason=authorship.change_reason,
            reasoner_confidence=cause.reasoner_confidence,
            summary=searchable(changes.summary),
            details={"changes": changes.counts(), "query": authorship.query, **cause.details},
        )
        self.transaction.add(version)
        return version

    async def _refuse_lost_edits(self, latest: Canvas, sent: Canvas) -> None:
        read = await last_read(self.transaction, self.caller, self.workflow_id)
        if not (turns := await others_turns(self.transaction, self.caller, self.workflow_id, after=read)):
            return
        now = await asyncio.to_thread(lambda: (authored(latest), authored(sent)))

        def first_loss(before: Canvas, after: Canvas) -> tuple[Part, ...] | None:
            values = Values(authored(before), authored(after), *now)
            return next(lost_places(values, is_stale=read > 0), None)

        for turn in turns:
            before, after = await self.canvas(turn.first - 1), await self.canvas(turn.last)
            if place := await asyncio.to_thread(first_loss, before, after):
                theirs, current = await asyncio.to_thread(diff, before, after), self.existing.version
                which = (
                    f"version {turn.last}"
                    if turn.first == turn.last
                    else f"versions {turn.first} to {turn.last}"
                )
                detail = (
                    f"At {pointer(place)}, this would undo what {turn.writer} did in {which}: "
                    f"{theirs.summary} Read it again and reapply your change, "
                    f"or name version {current} as your base to undo theirs."
                )
                since = await asyncio.to_thread(diff, before, latest)
                raise Conflict(
                    "version_conflict", detail, current_version=current, changes_since=since.model_dump()
                )

    async def _conflict(self, base: int | None, current: int) -> Conflict:
        if base is None:
            detail = f'If-Match names no version, and a weak ETag never matches. The latest is "{current}".'
            return Conflict("version_conflict", detail, current_version=current)
        detail = f"This change was made from version {base}, but {self.workflow_id} is at version {current}."
        members: JsonObject = {"current_version": current}
        if base < current:
            since = await asyncio.to_thread(diff, await self.canvas(base), await self.canvas(current))
            latest = await read_version_info(
                self.transaction, self.caller.tenant_id, self.workflow_id, current
            )
            detail += f" Since then, last by {latest.created_by}: {since.summary}"
            members["changes_since"] = since.model_dump()
        return Conflict("version_conflict", f"{detail} Read it again and reapply your change.", **members)


@asynccontextmanager
async def writing(
    parts: Parts, caller: Caller, workflow_id: str, branch: str | None = None
) -> AsyncIterator[Writer]:
    """Writers to one workflow, on any branch, take turns.

    The lock is by name, so it covers one that is being created.
    """
    if not is_workflow_id(workflow_id):
        raise no_such_workflow(workflow_id)
    async with parts.database.transaction() as transaction:
        writer = await _locked(parts, transaction, caller, workflow_id)
        if (line := line_id(workflow_id, branch)) != workflow_id:
            (
                await parts.versions.head(transaction, caller.tenant_id, workflow_id, branch)
            ).refuse_if_archived()
            main, writer = writer.existing, await writer.beside(line)
            writer.existing.require_base_version = main.require_base_version
        yield writer
    parts.outbox.wake()


async def _locked(parts: Parts, transaction: Session, caller: Caller, workflow_id: str) -> Writer:
    lock = func.pg_advisory_xact_lock(func.hashtextextended(f"{caller.tenant_id}/{workflow_id}", 0))
    await transaction.exec(select(lock))
    row = await transaction.get(WorkflowRow, (caller.tenant_id, workflow_id))
    return Writer(parts, transaction, caller, workflow_id, row)
