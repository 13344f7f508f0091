import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from uuid import UUID

from edgewise.calls.arguments import once
from edgewise.models.batches import Batch, BatchItem, BatchRun
from edgewise.models.common import Page
from edgewise.models.runs import Erasure, Run, Wait
from edgewise.models.steps import Callback, RunEvent, Step
from edgewise.models.tables import RunStatistics
from edgewise.transport import Transport, given, route
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json

_POLL_SECONDS = 0.5
_UNDER_WAY = ("queued", "running")


class RunCalls(Transport):
    async def run(  # noqa: PLR0913
        self,
        workflow_id: str,
        inputs: Mapping[str, Json] | None = None,
        *,
        outputs: Sequence[str] | None = None,
        version: int | None = None,
        branch: str | None = None,
        reference: str | None = None,
        conversation_id: str | None = None,
        callback_url: str | None = None,
        dry_run: bool = False,
        stand_ins: Mapping[str, StandIn | Mapping[str, Json]] | None = None,
        step: bool = False,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> Run:
        """With `wait`, returns once the run has ended or needs a person, however long that takes.

        A run that fails is returned, not raised: see its `status` and `error`.
        """
        body = given(
            inputs=dict(inputs or {}),
            outputs=None if outputs is None else list(outputs),
            version=version,
            reference=reference,
            conversation_id=conversation_id,
            callback_url=callback_url,
            dry_run=dry_run,
            stand_ins=stand_ins and dict(stand_ins),
            step=step,
            wait=wait,
        )
        path = route("workflows", workflow_id, "runs")
        started = await self.call(
            Run, "POST", path, body, params=given(branch=branch), headers=once(idempotency_key)
        )
        return await self._at_rest(started) if wait else started

    async def run_batch(  # noqa: PLR0913
        self,
        workflow_id: str,
        runs: Iterable[Mapping[str, Json] | BatchRun],
        *,
        outputs: Sequence[str] | None = None,
        version: int | None = None,
        branch: str | None = None,
        callback_url: str | None = None,
        dry_run: bool = False,
        wait: bool = True,
        idempotency_key: str | None = None,
    ) -> list[BatchItem]:
        """Up to 10,000 runs, each given as its inputs, or as a `BatchRun` to give it a reference too.

        The results are in the same order. One that fails or is refused is returned, not raised.
        """
        body = given(
            runs=[
                given(**dict(each)) if isinstance(each, BatchRun) else {"inputs": dict(each)} for each in runs
            ],
            outputs=None if outputs is None else list(outputs),
            version=version,
            callback_url=callback_url,
            dry_run=dry_run,
            wait=wait,
        )
        path = route("workflows", workflow_id, "runs", "batch")
        items = (
            await self.call(
                Batch, "POST", path, body, params=given(branch=branch), headers=once(idempotency_key)
            )
        ).items
        for item in items:
            if wait and item.id and item.status in _UNDER_WAY:
                run = await self._at_rest(await self.get_run(item.id))
                item.status, item.outcome, item.output, item.error = (
                    run.status,
                    run.outcome,
                    run.output,
                    run.error,
                )
        return items

    async def get_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "GET", route("runs", run_id))

    def list_runs(
        self,
        workflow_id: str,
        *,
        status: str | None = None,
        version: int | None = None,
        reference: str | None = None,
        branch: str | None = None,
    ) -> AsyncIterator[Run]:
        """Newest first."""
        path = route("workflows", workflow_id, "runs")
        return self.items(Page[Run], path, status=status, version=version, reference=reference, branch=branch)

    async def run_statistics(self, workflow_id: str, *, version: int | None = None) -> RunStatistics:
        path = route("workflows", workflow_id, "statistics")
        return await self.call(RunStatistics, "GET", path, params=given(version=version))

    def list_steps(self, run_id: UUID | str, *, node_id: str | None = None) -> AsyncIterator[Step]:
        return self.items(Page[Step], route("runs", run_id, "steps"), node_id=node_id)

    async def follow_run(self, run_id: UUID | str, *, unmasked: bool = False) -> AsyncIterator[RunEvent]:
        """Every event from the run's start to its end. A broken connection is mended without a gap."""
        path = route("runs", run_id, "events") + "?unmasked=true" * unmasked
        async for data in self.events(path, last="run_finished"):
            yield self._read(RunEvent, data)

    def list_waits(self, *, workflow_id: str | None = None, mine: bool = False) -> AsyncIterator[Wait]:
        """Oldest first."""
        return self.items(Page[Wait], "/waits", workflow_id=workflow_id, mine=mine)

    async def answer(
        self,
        run_id: UUID | str,
        waiting_id: UUID | str,
        outcome: str | None = None,
        values: Mapping[str, Json] | None = None,
        *,
        wait: bool = False,
    ) -> Run:
        body = given(waiting_id=waiting_id, outcome=outcome, values=dict(values or {}), wait=wait)
        run = await self.call(Run, "POST", route("runs", run_id, "answers"), body)
        return await self._at_rest(run) if wait else run

    async def pause_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "POST", route("runs", run_id, "pause"))

    async def resume_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "POST", route("runs", run_id, "resume"))

    async def step_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "POST", route("runs", run_id, "step"))

    async def cancel_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "POST", route("runs", run_id, "cancel"))

    async def retry_run(
        self, run_id: UUID | str, *, wait: bool = True, idempotency_key: str | None = None
    ) -> Run:
        """Returns the new run."""
        path = route("runs", run_id, "retry")
        run = await self.call(Run, "POST", path, {"wait": wait}, headers=once(idempotency_key))
        return await self._at_rest(run) if wait else run

    async def erase_run(self, run_id: UUID | str, *, with_later_runs: bool = False) -> Erasure:
        """For an admin. It cannot be undone."""
        params = {"with_later_runs": with_later_runs}
        return await self.call(Erasure, "DELETE", route("runs", run_id), params=params)

    async def erase_runs(
        self, reference: str, *, workflow_id: str | None = None, with_later_runs: bool = False
    ) -> Erasure:
        """All that have the reference: in one workflow, or by default in any."""
        params = given(reference=reference, workflow_id=workflow_id, with_later_runs=with_later_runs)
        return await self.call(Erasure, "DELETE", "/runs", params=params)

    def list_callbacks(self, run_id: UUID | str) -> AsyncIterator[Callback]:
        return self.items(Page[Callback], route("runs", run_id, "callbacks"))

    async def _at_rest(self, run: Run) -> Run:
        while run.status in _UNDER_WAY:
            await asyncio.sleep(_POLL_SECONDS)
            run = await self.get_run(run.id)
        return run
