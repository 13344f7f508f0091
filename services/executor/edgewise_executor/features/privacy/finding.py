"""Finds what is sensitive in a run. A field that is marked today is masked in earlier runs too."""

import asyncio
from uuid import UUID

from cachetools import LRUCache
from sqlalchemy import Text, cast
from sqlmodel import select

from edgewise.models.common import Pins
from edgewise_core.analysis.sensitive_fields import marked_in_contract
from edgewise_core.running.program import Program, VersionRef
from edgewise_core.running.sensitivity import Sensitivity
from edgewise_core.values import canonical
from edgewise_core.values.lines import main_of
from edgewise_core.values.sensitive import Marks, joined, placed
from edgewise_executor.engine.programs import Programs
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session
from edgewise_platform.versions import Versions

_CACHED = 64


class Sensitivities:
    def __init__(self, versions: Versions, programs: Programs) -> None:
        self._versions = versions
        self._programs = programs
        self._cache: LRUCache[tuple[Program, str], Sensitivity] = LRUCache(_CACHED)

    def forget(self) -> None:
        self._cache.clear()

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
        for name in {each.ref.workflow_id for each in program.with_callees()}:
            if today := await self._marked_today(session, tenant_id, main_of(name)):
                marks[name] = joined(today, marks.get(name, False))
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
        found = [
            await self.of(
                session, tenant_id, VersionRef(workflow_id, version), Pins.model_validate_json(pins)
            )
            for version, pins in (await session.exec(took_part)).all()
        ]
        return joined(*(each.state for each in found if each))

    async def _marked_today(self, session: Session, tenant_id: UUID, workflow_id: str) -> Marks:
        head = await self._versions.head(session, tenant_id, workflow_id)
        canvases = [
            await self._versions.canvas(session, tenant_id, workflow_id, version)
            for version in {head.latest, head.live, head.candidate.version if head.candidate else head.live}
        ]
        return joined(*map(marked_in_contract, canvases))
