"""Where a tool works. Whatever changes a workflow goes through here."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar
from uuid import UUID

from edgewise import Client, Refused
from edgewise.models.editing import Edited
from edgewise.models.workflows import Saved
from edgewise.transport import UNSEEN, given, route
from edgewise_assistant.tools.consent import ASKED_DIRECTLY, Consent
from edgewise_core.canvas import Canvas
from edgewise_core.values import JsonObject

_Saved = TypeVar("_Saved", bound=Saved)

_MOST_TRIES = 50
"""Each lost try means that another writer got through."""


class Bench:
    def __init__(
        self, client: Client, authorship: JsonObject | None = None, consent: Consent = ASKED_DIRECTLY
    ) -> None:
        self.client = client
        self.consent = consent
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

    async def edit_as_read(
        self,
        workflow_id: str,
        base_version: int | None,
        plan: Callable[[Canvas], Awaitable[Sequence[JsonObject]]],
        *,
        force: bool = False,
    ) -> Edited:
        """For operations that follow from the canvas.

        Without a base, they are planned again if a version comes between the reading and the writing.
        """
        base, tries_left = self.base_for(workflow_id, base_version), _MOST_TRIES
        while True:
            read = await self.client.get_workflow(workflow_id, version=base, unseen=True)
            body = {"operations": await plan(read.canvas), "force": force}
            # In a header, so that a repeat under one Idempotency-Key has the same body.
            guard = {} if base or read.require_base_version else {"If-Match": f'"{read.version}"'} | UNSEEN
            try:
                return await self._change(Edited, workflow_id, base, "edits", body, guard)
            except Refused as refusal:
                tries_left -= 1
                is_overtaken = getattr(refusal.problem, "current_version", read.version) != read.version
                if not (guard and tries_left and refusal.code == "version_conflict" and is_overtaken):
                    raise

    async def restore(self, workflow_id: str, base_version: int | None, version: int) -> Saved:
        return await self._change(Saved, workflow_id, base_version, "restore", {"version": version})

    async def _change(
        self,
        reply: type[_Saved],
        workflow_id: str,
        base_version: int | None,
        action: str,
        body: JsonObject,
        headers: dict[str, str] | None = None,
    ) -> _Saved:
        body = body | self._authorship | given(base_version=self.base_for(workflow_id, base_version))
        return await self.client.call(
            reply, "POST", route("workflows", workflow_id, action), body, headers=headers
        )
