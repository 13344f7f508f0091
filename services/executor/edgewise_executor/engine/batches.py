"""Makes the runs of a batch, a slice at a time, so that other requests are served in between."""

import time
from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

from pydantic import ValidationError

from edgewise.models.batches import BatchRun
from edgewise.models.runs import RunRequest
from edgewise_core.values import Json
from edgewise_core.values.yielding import give_way
from edgewise_executor.engine.launcher import Cause, Launch, Launcher, choose_version
from edgewise_executor.engine.storing import NewRun
from edgewise_platform.refusals import Invalid, Refusal
from edgewise_platform.slicing import TookTooLong, in_slices
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Caller

Made: TypeAlias = NewRun | Refusal

MOST_RESULT_BYTES = 64_000_000
"""Of one batch, in memory. Runs past it are queued, as are those that the request has no time for."""


class BatchMaker:
    def __init__(self, launcher: Launcher, caller: Caller, request: RunRequest, deadline: float) -> None:
        """`request` has what the runs have in common."""
        self._launcher = launcher
        self._caller = caller
        self._request = request
        self._deadline = deadline
        self._launches: dict[int, Launch] = {}
        self._made: list[Made] = []
        self._bytes_left = MOST_RESULT_BYTES
        self._room = 0

    async def make(
        self, workflow_id: str, branch: str | None, items: Sequence[Json], room: int
    ) -> list[Made]:
        """Raises what would refuse them all. Up to `room` runs keep their walks for a driver."""
        head = await self._launcher.heads.of_line(self._caller.tenant_id, workflow_id, branch)
        self._room = room
        version: int | None = choose_version(head, self._caller, self._request.version, None)
        make_the_rest = partial(self._make_the_rest, head, items)
        while version:
            launch = await self._launcher.launch(self._caller, head, version, self._request, Cause())
            self._launches[version] = launch
            try:
                version = await in_slices(make_the_rest, self._deadline - time.monotonic())
            except TookTooLong:  # the run in hand is queued with the rest
                version = await in_slices(make_the_rest)
        return self._made

    def _make_the_rest(self, head: Head, items: Sequence[Json]) -> int | None:
        """Stops at one whose version has not been launched, and returns that."""
        for item in items[len(self._made) :]:
            give_way()
            try:
                asked = BatchRun.model_validate(item)
                version = choose_version(head, self._caller, self._request.version, asked.reference)
                if version not in self._launches:
                    return version
                self._made.append(self._make(self._launches[version], asked))
            except ValidationError as error:
                self._made.append(Invalid.document("invalid_request", error.errors()))
            except Refusal as refusal:
                self._made.append(refusal.with_traceback(None))
        return None

    def _make(self, launch: Launch, asked: BatchRun) -> NewRun:
        can_walk = self._bytes_left > 0 and time.monotonic() < self._deadline
        make = launch.walked if can_walk else launch.queued
        new = make(asked.inputs, asked.reference, self._request.callback_url)
        if new.in_hand:
            self._room -= 1
            new.in_hand = new.in_hand if self._room >= 0 else None
        row = new.row()
        self._bytes_left -= len(row.get("output") or "") + len(row["path"])
        return new
