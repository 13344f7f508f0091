"""Where a tool works. Whatever changes a workflow goes through here."""

from collections.abc import Sequence
from typing import TypeVar
from uuid import UUID

from edgewise import Client
from edgewise.models.editing import Edited
from edgewise.models.workflows import Saved
from edgewise.transport import given, route
from edgewise_core.values import JsonObject

_Saved = TypeVar("_Saved", bound=Saved)


class Bench:
    def __init__(self, client: Client, authorship: JsonObject | None = None) -> None:
        self.client = client
        self.unseen_drafts: set[UUID] = set()
        """Made or revised at this bench, and so not yet accepted by anyone."""
        self._authorship = authorship or {}

    def base_for(self, workflow_id: str, asked: int | None) -> int | None:  # noqa: ARG002
        """The version that a change must follow."""
        return asked

    async def create(self, canvas: JsonObject) -> Saved:
        return await self.client.create_workflow(canvas | self._authorship)

    async def edit(
        self,
        workflow_id: str,
        base_version: int | None,
        operations: Sequence[JsonObject],
        *,
        force: bool = False,
    ) -> Edited:
        return await self._change(
            Edited, workflow_id, base_version, "edits", {"operations": operations, "force": force}
        )

    async def restore(self, workflow_id: str, base_version: int | None, version: int) -> Saved:
        return await self._change(Saved, workflow_id, base_version, "restore", {"version": version})

    async def _change(
        self, reply: type[_Saved], workflow_id: str, base_version: int | None, action: str, body: JsonObject
    ) -> _Saved:
        body = body | self._authorship | given(base_version=self.base_for(workflow_id, base_version))
        return await self.client.call(reply, "POST", route("workflows", workflow_id, action), body)
