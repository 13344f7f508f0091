"""Finds what is sensitive in a run. A field that a version marks is masked in earlier runs too."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from cachetools import LRUCache
from sqlalchemy import Text, case, cast, func
from sqlmodel import select

from edgewise.models.common import Pins
from edgewise_core.analysis.sensitive_fields import marked_in_contract, marked_in_schemas
from edgewise_core.running.program import Program, VersionRef
from edgewise_core.running.sensitivity import Sensitivity
from edgewise_core.values import canonical
from edgewise_core.values.lines import main_of
from edgewise_core.values.sensitive import KEYWORD, Marks, joined, placed
from edgewise_core.values.wire import load_json
from edgewise_executor.engine.programs import Programs
from edgewise_executor.store.files.tables import FileRow
from edgewise_executor.store.runs import RunRow, is_among
from edgewise_platform.database import Session, readable
from edgewise_platform.versions import VERSIONS, Deleted, Versions

_CACHED = 64
_CACHED_LINES = 4096


class Sensitivities:
    def __init__(self, versions: Versions, programs: Programs) -> None:
        self._versions = versions
        self._programs = programs
        self._cache: LRUCache[tuple[Program, str], Sensitivity] = LRUCache(_CACHED)
        self._histories: LRUCache[tuple[UUID, str], tuple[int, dict[int, Marks]]] = LRUCache(_CACHED_LINES)
        """How far each line was read, and its contracts' marks by the last version that had them."""
        self._marking: set[UUID] = set()

    def forget(self) -> None:
        self._cache.clear()
        self._histories.clear()

    async def of(
        self,
        session: Session,
        tenant_id: UUID,
        ref: VersionRef,
        pins: Pins,
        also: Marks = False,  # noqa: FBT002
    ) -> Sensitivity | None:
        """None if nothing is sensitive. `also` counts as if the contract had it."""
        program = (await self._programs.of(session, tenant_id, ref, pins)).program
        marks: dict[str, Marks] = {ref.workflow_id: also} if also else {}
        for name, version in {each.ref for each in program.with_callees()}:
            main = main_of(name)
            if later := joined(
                await self._marked_today(session, tenant_id, main),
                await self._marked_after(session, tenant_id, name, version),
                main != name and await self._marked_after(session, tenant_id, main, 0),
            ):
                marks[name] = joined(later, marks.get(name, False))
        if not (marks or program.has_sensitive_fields):
            return None
        if (found := self._cache.get(key := (program, canonical(marks)))) is None:
            self._cache[key] = found = await asyncio.to_thread(Sensitivity, program, marks)
        return found

    async def of_run(
        self, session: Session, tenant_id: UUID, ref: VersionRef, pins: Pins, conversation_id: str | None
    ) -> Sensitivity | None:
        program = (await self._programs.of(session, tenant_id, ref, pins)).program
        state: Marks = False
        if conversation_id and program.conversation_fields:
            state = await self.of_conversation(session, tenant_id, ref.workflow_id, conversation_id)
        return await self.of(session, tenant_id, ref, pins, placed(["state"], state))

    async def of_stored(self, session: Session, tenant_id: UUID, run_id: UUID) -> Sensitivity | None:
        query = select(RunRow.workflow_id, RunRow.version, RunRow.pins, RunRow.conversation_id)
        workflow_id, version, pins, conversation_id = (await session.exec(query.filter_by(id=run_id))).one()
        ref = VersionRef(workflow_id, version)
        return await self.of_run(session, tenant_id, ref, Pins.model_validate(pins), conversation_id)

    async def of_conversation(
        self, session: Session, tenant_id: UUID, workflow_id: str, conversation_id: str
    ) -> Marks:
        """Of its state, which any of the versions that took part in it may have written."""
        took_part = select(RunRow.version, cast(RunRow.pins, Text)).distinct()
        took_part = took_part.filter_by(
            tenant_id=tenant_id, workflow_id=workflow_id, conversation_id=conversation_id
        )
        try:
            found = [
                await self.of(
                    session, tenant_id, VersionRef(workflow_id, version), Pins.model_validate_json(pins)
                )
                for version, pins in (await session.exec(took_part)).all()
            ]
        except Deleted:  # a sub-workflow is gone, so any field may have been marked
            return True
        return joined(*(each.state for each in found if each))

    async def among_files(self, session: Session, tenant_id: UUID, files: Sequence[FileRow]) -> set[UUID]:
        """Nothing says where an upload will go, so only a file whose run is known can be cleared."""
        if not (files and await self._marks_anything(session, tenant_id)):
            return set()
        makers = select(RunRow.id).where(is_among(RunRow.id, {file.run_id for file in files if file.run_id}))
        cleared = set()
        for run_id in (await session.exec(makers)).all():
            with suppress(Deleted):
                cleared |= set() if await self.of_stored(session, tenant_id, run_id) else {run_id}
        return {file.file_id for file in files if file.run_id not in cleared}

    async def _marks_anything(self, session: Session, tenant_id: UUID) -> bool:
        if tenant_id not in self._marking:
            has_marks = func.strpos(cast(VERSIONS.c.canvas, Text), KEYWORD) > 0
            query = select(VERSIONS.c.version).filter_by(tenant_id=tenant_id).where(has_marks).limit(1)
            if (await session.exec(query)).first():
                self._marking.add(tenant_id)
        return tenant_id in self._marking

    async def _marked_after(self, session: Session, tenant_id: UUID, line: str, version: int) -> Marks:
        """By any later version, even if the field has since been renamed or dropped."""
        seen, known = self._histories.get((tenant_id, line), (0, {}))
        has_marks = func.strpos(cast(VERSIONS.c.canvas, Text), KEYWORD) > 0
        contract = case((has_marks, cast(readable(VERSIONS.c.canvas)["contract"], Text))).label("contract")
        query = select(contract, func.max(VERSIONS.c.version)).filter_by(
            tenant_id=tenant_id, workflow_id=line
        )
        for text, last in await session.exec(query.where(VERSIONS.c.version > seen).group_by(contract)):
            seen = max(seen, last)
            if marks := text and marked_in_schemas(load_json(text)):
                known = {at: each for at, each in known.items() if each != marks or at > last} | {last: marks}
        self._histories[tenant_id, line] = seen, known
        return joined(*(marks for last, marks in known.items() if last > version))

    async def _marked_today(self, session: Session, tenant_id: UUID, workflow_id: str) -> Marks:
        head = await self._versions.head(session, tenant_id, workflow_id)
        canvases = [
            await self._versions.canvas(session, tenant_id, workflow_id, version)
            for version in {head.latest, head.live, head.candidate.version if head.candidate else head.live}
        ]
        return joined(*map(marked_in_contract, canvases))
