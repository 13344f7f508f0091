"""Every reply that holds a run's data goes through here, to be masked or else put in the audit log."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request, Response
from sqlmodel import col, select

from edgewise.models.backtests import Difference
from edgewise.models.common import Pins
from edgewise.models.runs import Run, Wait
from edgewise.transport import MASKED_HEADER
from edgewise_core.running.program import VersionRef
from edgewise_core.running.sensitivity import Sensitivity
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import line_id
from edgewise_core.values.sensitive import MASK, Marks, by_field, joined, masked_fields
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.masking import masked_run, masked_wait, wholly_masked
from edgewise_executor.store.runs import RunRow, is_among
from edgewise_platform.versions import Deleted
from edgewise_platform.web.auditing import SENSITIVE_HEADER, SHOWN
from edgewise_platform.web.callers import Caller, caller_of


class Screen:
    """Stands between the runs and one request."""

    def __init__(self, executor: Parts, caller: Caller, response: Response, *, wants_masks: bool) -> None:
        self.masks = wants_masks or not caller.has_role("runner")
        self.headers = response.headers
        self._executor = executor
        self._tenant_id = caller.tenant_id
        self._found: dict[tuple[VersionRef, str, str | None], Sensitivity | None] = {}

    def hides(self, sensitive: object) -> bool:
        """Given what is sensitive in the reply, if anything is."""
        if sensitive and not self.masks:
            self.headers[SENSITIVE_HEADER] = SHOWN
        return bool(sensitive) and self.masks

    async def to_hide(self, run: Run) -> Sensitivity | None:
        if run.erased_at:
            return None
        sensitivity = await self.sensitivity(
            VersionRef(line_id(run.workflow_id, run.branch), run.version), run.pins, run.conversation_id
        )
        return sensitivity if self.hides(sensitivity) else None

    async def run(self, run: Run) -> Run:
        try:
            hidden = await self.to_hide(run)
        except Deleted:  # a sub-workflow is gone, so any field may have been marked
            return wholly_masked(run) if self.hides(run) else run
        return masked_run(run, hidden) if hidden else run

    async def waits(self, waits: Sequence[Wait]) -> list[Wait]:
        found = await self._of_runs([wait.run_id for wait in waits])
        return [
            masked_wait(wait, sensitivity)
            if (sensitivity := found[wait.run_id]) and self.hides(sensitivity)
            else wait
            for wait in waits
            if wait.run_id in found
        ]

    async def batch(self, items: Sequence[JsonObject]) -> None:
        """Masks them in place. Whoever starts runs is given their results, which is no read to record."""
        found = await self._of_runs([each["id"] for each in items if each["id"]]) if self.masks else {}
        for item in items if found else ():
            if sensitivity := found.get(item["id"]):
                item["output"] = masked_fields(item["output"], sensitivity.output)
                if item["error"] and sensitivity.touches(item["error"]["node_id"]):
                    item["error"] = item["error"] | {"message": MASK}

    async def differences(
        self, differences: Sequence[Difference], *tried: tuple[VersionRef, Pins]
    ) -> list[Difference]:
        """`tried` are the versions that the runs were replayed through."""
        found = await self._of_runs([each.run_id for each in differences])
        outputs = {each: await self._outputs(each, tried) for each in set(found.values())}
        shown = [each for each in differences if each.run_id in found]
        for each in shown:
            if self.hides(marks := outputs[found[each.run_id]]):
                each.old_output = masked_fields(each.old_output, marks)
                each.new_output = masked_fields(each.new_output, marks)
        return shown

    async def _outputs(self, own: Sensitivity | None, tried: Sequence[tuple[VersionRef, Pins]]) -> Marks:
        """What a run was given as sensitive is so in any other version. Both sides are masked alike."""
        given = own and by_field([("input", own.input), ("state", own.state)])
        async with self._executor.database.session() as session:
            others = [
                await self._executor.sensitivities.of(session, self._tenant_id, ref, pins, given or False)
                for ref, pins in tried
            ]
        return joined(*(each.output for each in (own, *others) if each))

    async def _of_runs(self, run_ids: Sequence[UUID]) -> dict[UUID, Sensitivity | None]:
        """Without those that retention has just deleted."""
        if not run_ids:
            return {}
        query = select(RunRow.id, RunRow.workflow_id, RunRow.version, RunRow.pins).add_columns(
            col(RunRow.conversation_id)
        )
        async with self._executor.database.connection() as connection:
            rows = (await connection.execute(query.where(is_among(RunRow.id, run_ids)))).all()
        return {
            run_id: await self.sensitivity(
                VersionRef(workflow_id, version), Pins.model_validate(pins), conversation_id
            )
            for run_id, workflow_id, version, pins, conversation_id in rows
        }

    async def sensitivity(
        self, ref: VersionRef, pins: Pins, conversation_id: str | None = None
    ) -> Sensitivity | None:
        if (key := (ref, pins.model_dump_json(), conversation_id)) not in self._found:
            async with self._executor.database.session() as session:
                self._found[key] = await self._executor.sensitivities.of_run(
                    session, self._tenant_id, ref, pins, conversation_id
                )
        return self._found[key]


async def _screen(request: Request, response: Response, executor: Executor) -> Screen:
    return Screen(executor, caller_of(request), response, wants_masks=MASKED_HEADER in request.headers)


Screened = Annotated[Screen, Depends(_screen)]
