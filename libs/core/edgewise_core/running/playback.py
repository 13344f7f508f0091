"""A walk, driven by a journal. Running, recovering and looking at a run all apply the same entries."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import assert_never

from pydantic import UUID7

from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.pause import Pause
from edgewise_core.running.blinding import Masks
from edgewise_core.running.journal import (
    AttemptFailed,
    Claimed,
    Command,
    Entry,
    PartDone,
    Settled,
    Usage,
    Waiting,
    Work,
    add_usage,
)
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Ending, Failed, Observer, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.running.stand_ins import StandIns, without_secrets
from edgewise_core.running.walk import Walk
from edgewise_core.values import Json, JsonObject


@dataclass(slots=True)
class Progress:
    """How far an effect has got that has no result yet."""

    attempt: int = 1
    not_before: datetime | None = None
    parts: dict[str, Json] = field(default_factory=dict)
    wait_id: UUID7 | None = None


class Playback:
    def __init__(
        self,
        program: Program,
        inputs: JsonObject,
        setup: Setup,
        observer: Observer | None = None,
        masks: Masks | None = None,
    ) -> None:
        self.length = 0
        """How many entries have been applied."""
        self.driver: UUID7 | None = None
        self.is_paused = setup.starts_paused
        self.usage: Usage = {}
        self.progress: dict[StepKey, Progress] = {}
        self._walk = Walk(program, inputs, setup, observer, masks)
        self._makes_up = setup.makes_up
        self._stand_ins = StandIns(setup.stand_ins, setup.limits, setup.revision) if setup.is_dry else None
        self._held: dict[StepKey, None] = {}
        """Effects that a pause keeps from being begun or tried again, in order."""
        self._awaits_driver = True
        """What is due may not have been begun, as it became due outside a leg."""
        self._advance(0 if self.is_paused else None)

    @property
    def ending(self) -> Ending | None:
        return self._walk.ending

    @property
    def pending(self) -> dict[StepKey, Effect]:
        return self._walk.pending

    @property
    def path(self) -> list[str]:
        return self._walk.path

    def due(self) -> Iterator[tuple[Effect, Progress]]:
        """The effects that are to be done, or asked of a person, unless that is already under way."""
        for key, effect in self.pending.items():
            if key not in self._held and (progress := self._progress_of(key)).wait_id is None:
                yield without_secrets(effect) if self._stand_ins else effect, progress

    def is_news(self, work: Work) -> bool:
        """Whether an entry still bears on the run, and is not in the journal already."""
        if work.key not in self.pending:
            return False
        if isinstance(work, PartDone):
            return work.name not in self._progress_of(work.key).parts
        return not isinstance(work, AttemptFailed) or work.attempt >= self._progress_of(work.key).attempt

    def apply(self, entry: Entry) -> None:
        self.length += 1
        if isinstance(entry, Work):
            add_usage(self.usage, entry.usage)
        if self.ending and not isinstance(entry, Claimed):  # someone must still store the ending
            return
        match entry:
            case Claimed():
                self.driver, self._awaits_driver = entry.driver, False
            case Command():
                self._obey(entry)
            case Waiting():
                self._progress_of(entry.key).wait_id = entry.wait_id
            case PartDone():
                self._progress_of(entry.key).parts[entry.name] = entry.value
            case AttemptFailed():
                progress = self._progress_of(entry.key)
                progress.attempt, progress.not_before = entry.attempt + 1, entry.retry_at
                self._held |= {entry.key: None} if self.is_paused else {}
            case Settled():
                self._awaits_driver = entry.seconds is None
                self._settle(entry.key, entry.result)
            case _:
                assert_never(entry)

    def _progress_of(self, key: StepKey) -> Progress:
        if key not in self.progress:
            self.progress[key] = Progress()
        return self.progress[key]

    def _settle(self, key: StepKey, result: Finished | Failed) -> None:
        self.progress.pop(key, None)
        if key in self.pending:
            self._walk.settle(key, result)
            self._advance(0 if self.is_paused else None)

    def _obey(self, command: Command) -> None:
        match command.kind:
            case "paused":
                self.is_paused = True
                self._held = {
                    key: None
                    for key, effect in self.pending.items()
                    if not isinstance(effect.node.config, Pause)
                    and (self._awaits_driver or self._progress_of(key).attempt > 1)
                }
            case "resumed":
                self.is_paused, self._held, self._awaits_driver = False, {}, True
                self._advance(None)
            case "stepped":
                if held := next((key for key in self._held if key in self.pending), None):
                    del self._held[held]
                else:
                    self._advance(1)
            case "cancelled":
                self._walk.cancel()

    def _advance(self, most_steps: int | None) -> None:
        while newly_due := self._walk.advance(most_steps):
            for effect in newly_due:
                if self._stand_ins and self._makes_up(effect.node):
                    self._walk.settle(effect.key, self._stand_ins.result_for(effect))
            most_steps = most_steps and 0
