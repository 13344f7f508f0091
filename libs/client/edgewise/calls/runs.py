from collections.abc import AsyncIterator, Mapping
from uuid import UUID

from edgewise.calls.arguments import once
from edgewise.models.common import Page
from edgewise.models.runs import Run
from edgewise.transport import Transport, given, route
from edgewise_core.values import Json


class RunCalls(Transport):
    async def run(
        self,
        workflow_id: str,
        inputs: Mapping[str, Json] | None = None,
        *,
        version: int | None = None,
        reference: str | None = None,
        idempotency_key: str | None = None,
    ) -> Run:
        """A run that fails is returned, not raised: see its `status` and `error`."""
        body = given(inputs=dict(inputs or {}), version=version, reference=reference)
        path = route("workflows", workflow_id, "runs")
        return await self.call(Run, "POST", path, body, headers=once(idempotency_key))

    async def get_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "GET", route("runs", run_id))

    def list_runs(
        self,
        workflow_id: str,
        *,
        status: str | None = None,
        version: int | None = None,
        reference: str | None = None,
    ) -> AsyncIterator[Run]:
        """Newest first."""
        path = route("workflows", workflow_id, "runs")
        return self.items(Page[Run], path, status=status, version=version, reference=reference)
