"""Changes as they happen. They are read from the database; the stream only says when to look."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, NamedTuple

from fastapi import Depends, Header, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from edgewise.models.history import Publication, VersionEvent
from edgewise_authoring.history.changelog import changes_after
from edgewise_authoring.history.publications import live_at, publications_after
from edgewise_authoring.parts import Authoring
from edgewise_core.values.wire import dump_text
from edgewise_platform.events import WorkflowChanged
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("history")

_BATCH = 200
_STREAM_SECONDS = 600
"""A client then reconnects, which also checks its key again."""


class Position(NamedTuple):
    line: str
    version: int
    publication: int


async def _start(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    after_version: Annotated[int | None, Query(ge=0, lt=2**31, description="By default, the latest")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**31)] = None,
    branch: OnBranch = None,
) -> Position:
    """Runs before the reply begins, so that it can still be a refusal."""
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id, branch)
        live = await live_at(session, caller.tenant_id, head.workflow_id, None)
    version = next(number for number in (last_event_id, after_version, head.latest) if number is not None)
    # After a gap the live publication is sent again, in case it was made meanwhile.
    repeated = 0 if last_event_id is None else 1
    return Position(head.workflow_id, head.existing(version), live.number - repeated if live else 0)


@routes.get(
    "/workflows/{workflow_id}/events",
    response_class=EventSourceResponse,
    responses={200: {"model": VersionEvent | Publication}},
)
async def follow_changes(
    caller: Viewer, workflow_id: str, start: Annotated[Position, Depends(_start)], authoring: Authoring
) -> AsyncIterator[ServerSentEvent]:
    """A `version` event has a changelog entry, and its number as id. A `published` one has a publication."""
    tenant_id, (line, version, publication) = caller.tenant_id, start
    deadline = time.monotonic() + _STREAM_SECONDS
    with authoring.watchers.watching(
        WorkflowChanged(tenant_id=tenant_id, workflow_id=workflow_id)
    ) as changed:
        yield ServerSentEvent(id=str(version), retry=1000, comment="following")
        while time.monotonic() < deadline:
            changed.clear()
            async with authoring.database.session() as session:
                # In this order, so that a publication is never sent before its version.
                published = await publications_after(session, tenant_id, line, publication, _BATCH)
                changes = await changes_after(session, tenant_id, line, version, _BATCH)
            for change in changes:
                version = change.version
                data = VersionEvent(workflow_id=line, **vars(change))
                yield ServerSentEvent(event="version", id=str(version), raw_data=dump_text(data))
            for entry in published if len(changes) < _BATCH else ():
                publication = entry.number
                yield ServerSentEvent(event="published", raw_data=dump_text(entry))
            if not changes and not published:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), authoring.settings.sweep_seconds)
