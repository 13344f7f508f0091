"""Saves what a file was translated to."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from uuid import UUID

from sqlmodel import col, select

from edgewise.formats.dmn.translation import XmlFormat
from edgewise.formats.format import Format, Translation, with_version, without_version
from edgewise.formats.sheets.importing import SheetFormat
from edgewise.models.workflows import Authorship, Imported, Loss
from edgewise_authoring.formats.history import replay
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import WorkflowRow
from edgewise_authoring.versions.preconditions import base_of
from edgewise_authoring.versions.writer import Cause, Writer, writing
from edgewise_authoring.workflows.saving import new_workflow_id
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.sub_workflow import callee_of, callees
from edgewise_core.values.lines import MAIN
from edgewise_core.values.model import is_name, is_workflow_id
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, Invalid
from edgewise_platform.web.callers import Caller
from edgewise_platform.web.idempotency import Attempt

_HISTORY_NOT_KEPT = Loss(
    code="history_not_kept", message="This workflow has its own history, so only the last version was added."
)


class _Rehearsed(Exception):
    """Rolls the transaction back."""


@dataclass(frozen=True, slots=True)
class Arrival:
    parts: Parts
    caller: Caller
    file_format: Format | SheetFormat | XmlFormat
    translation: Translation
    canvas: Canvas
    workflow_id: str | None
    """The workflow to make a version of. By default, a new one."""
    if_match: list[str] | None
    made_from: Canvas | None = None
    """The version that the file is a change to, if it holds only a part of a workflow."""
    branch: str | None = None

    async def rehearse(self) -> None:
        """Raises the refusal that saving would, and keeps nothing."""
        with suppress(_Rehearsed):
            await self.save(None, is_rehearsal=True)

    async def save(self, attempt: Attempt | None, *, is_rehearsal: bool = False) -> tuple[Imported, bool]:
        """The reply, and whether the workflow is new."""
        origin_id, original = self.translation.origin_id, None
        wanted = [origin_id] if origin_id and is_workflow_id(origin_id) else []
        for candidate in [self.workflow_id] if self.workflow_id else [*wanted, new_workflow_id()]:
            async with writing(self.parts, self.caller, candidate, self.branch) as writer:
                is_new = writer.row is None
                if writer.row and not self.workflow_id:
                    # An exact copy must not draw later callers away from its original.
                    is_copy = not writer.row.archived_at and await writer.previous() == self.canvas
                    original = candidate if is_copy else None
                    continue
                if not self.workflow_id and await writer.was_deleted():
                    continue
                imported = await self._write(writer)
                if origin_id and is_name(origin_id) and writer.workflow_id == candidate:
                    await _remember_origin(
                        writer,
                        original or candidate,
                        with_version(origin_id, self.translation.origin_version),
                    )
                if is_rehearsal:
                    raise _Rehearsed
                if attempt:
                    await attempt.record(writer.transaction, imported)
                break
        return imported, is_new

    async def _write(self, writer: Writer) -> Imported:
        await writer.check_base(base_of(None, self.if_match))
        if self.translation.services and self.branch not in (None, MAIN):
            detail = "This model's decision services are other workflows, which a branch cannot change."
            raise Invalid("invalid_request", detail)
        if self.made_from and self.made_from != await writer.previous():
            detail = f"{writer.workflow_id} was changed while the file was being read. Import it again."
            raise Conflict("version_conflict", detail, current_version=writer.existing.version)
        history, relinked = self.translation.history, await _relinked(writer, self.canvas)
        losses = self.translation.losses + _lost_calls(relinked)
        authorship = Authorship(change_reason=f"Imported from a file in the {self.file_format.name} format")
        if history and not writer.row:
            saved = await replay(writer, history, relinked, _relinked)
        else:
            losses += [_HISTORY_NOT_KEPT] if history[1:] else []
            report = {"format": self.file_format.name, "losses": [loss.model_dump() for loss in losses]}
            saved = await writer.save(relinked, authorship, Cause("import", details=report))
        services = {name: _service_id(writer.workflow_id, name) for name in self.translation.services}
        for name, canvas in self.translation.services.items():
            other = await writer.beside(services[name])
            await other.check_base(None)
            await other.save(canvas, authorship, Cause("import"))
        return Imported(**vars(saved), format=self.file_format.name, losses=losses, services=services)


def _service_id(workflow_id: str, name: str) -> str:
    """Always the same, so that a new version of a model makes new versions of its services."""
    return f"{workflow_id[:44]}-{sha256(f'{workflow_id}/{name}'.encode()).hexdigest()[:16]}"


async def _remember_origin(writer: Writer, workflow_id: str, origin_id: str) -> None:
    row = await writer.transaction.get_one(WorkflowRow, (writer.caller.tenant_id, workflow_id))
    row.origin_id, row.imported_at = origin_id, await writer.now()


async def last_imported(session: Session, tenant_id: UUID, origin_ids: Iterable[str]) -> dict[str, str]:
    """By the id that a file gave it, the workflow that was last imported with that id."""
    query = (
        select(WorkflowRow.origin_id, WorkflowRow.workflow_id)
        .filter_by(tenant_id=tenant_id, archived_at=None)
        .where(col(WorkflowRow.origin_id).in_(set(filter(is_name, origin_ids))))
        .order_by(col(WorkflowRow.imported_at))
    )
    return {str(origin_id): workflow_id for origin_id, workflow_id in await session.exec(query)}


async def _relinked(writer: Writer, canvas: Canvas) -> Canvas:
    """Points each call at the workflow that was last imported with the id, and any version, that it names."""
    if not (called := set(filter(is_name, callees(canvas)))):
        return canvas
    origin = col(WorkflowRow.origin_id)
    query = (
        select(WorkflowRow.origin_id, WorkflowRow.workflow_id)
        .filter_by(tenant_id=writer.caller.tenant_id, archived_at=None)
        .where(origin.in_(called) | origin.regexp_replace("@[0-9]+$", "").in_(called))
        .order_by(col(WorkflowRow.imported_at))
    )
    newest = {
        name: workflow_id
        for origin_id, workflow_id in await writer.transaction.exec(query)
        for name in (origin_id, without_version(origin_id or ""))
    }
    nodes = [
        node.model_copy(update={"config": node.config | {"workflow_id": newest[callee]}})
        if (callee := callee_of(node)) in newest
        else node
        for node in canvas.nodes
    ]
    return canvas.model_copy(update={"nodes": nodes})


def _lost_calls(canvas: Canvas) -> list[Loss]:
    """A callee that arrives later is found only if it can keep its id."""
    message = "The sub-workflow {!r} is not here. Import it, and then this file again."
    return [
        Loss(node_id=node.id, code="unknown_sub_workflow", message=message.format(callee))
        for node in canvas.nodes
        if (callee := callee_of(node)) and not is_workflow_id(callee)
    ]
