"""Turns a playback into steps, and into the things that happened to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from edgewise.comparisons import comparisons
from edgewise.models.common import Notice
from edgewise.models.steps import Step
from edgewise.steps import describe_step, note_result, state_writes, table_uses
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.explaining import Examiner, Test, Written
from edgewise_core.running.journal import AttemptFailed, Command, Entry, Settled, Waiting, Work, add_usage
from edgewise_core.running.program import Program
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.values import JsonObject
from edgewise_executor.features.watching.abridging import Abridger
from edgewise_executor.secrets.sealing import Echoes, UnsealingPlayback
from edgewise_executor.secrets.store import replacing_handles
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.setups import setup_of
from edgewise_platform.cipher import Cipher


class TimelineEvent(NamedTuple):
    position: tuple[int, int]
    """The number of the entry that led to it, and its place among those that the entry led to."""
    type: str
    at: datetime
    key: StepKey | None = None
    step: Step | None = None
    by: str | None = None
    wait_id: UUID | None = None


class Timeline(Examiner):
    def __init__(
        self,
        run: RunRow,
        program: Program,
        cipher: Cipher,
        tell: Callable[[TimelineEvent], None] | None = None,
    ) -> None:
        """Given `tell`, it keeps only the unfinished steps."""
        super().__init__()
        setup = setup_of(vars(run))
        self.steps: dict[StepKey, Step] = {}
        """In the order in which they began."""
        self.length = 0
        self._tell = tell
        self._setup = setup
        self._now, self._told = run.started_at, 0
        self._echoes = Echoes(cipher)
        self._abridger = Abridger()
        self._say("run_started")
        self._playback = UnsealingPlayback(program, run.inputs, setup, self._echoes, self)

    def apply(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.length, self._now, self._told = self.length + 1, max(entry.at, self._now), 0
            if isinstance(entry, Command) and not self._playback.ending:
                self._say(entry.kind, by=entry.by)
            elif isinstance(entry, Work | Waiting) and entry.key in self._playback.pending:
                self._note(self.steps[entry.key], entry)
            self._playback.apply(entry)

    def began(self, key: StepKey, node: TypedNode, inputs: JsonObject | None) -> None:
        shown = replacing_handles(inputs) if node.is_effect else inputs
        shown, omitted = self._abridger.inputs(key, node, shown)
        self._add(
            key, node, "running", inputs=shown and self._echoes.redactor.outputs(shown), omitted=omitted
        )
        self._say("step_started", key)

    def skipped(self, key: StepKey, node: TypedNode) -> None:
        self._add(key, node, "skipped", attempts=0)
        self._finish(key)

    def compared(self, key: StepKey, tests: list[Test]) -> None:
        self.steps[key].compared = comparisons(tests, self._echoes.redactor.value)

    def consulted(self, key: StepKey, firings: Sequence[Firing]) -> None:
        self.steps[key].tables = table_uses(firings, self._echoes.redactor.outputs)

    def wrote(self, key: StepKey, writes: list[Written]) -> None:
        step = self.steps[key]

        def shown(values: JsonObject) -> JsonObject:
            values, omitted = self._abridger.writes(key, values)
            step.omitted = step.omitted + omitted
            return self._echoes.redactor.outputs(values)

        step.writes = state_writes(writes, shown)

    def ended(self, key: StepKey, result: Finished | Failed | None) -> None:
        if (step := self.steps.get(key)) is None:  # the step limit stopped it before it began
            return
        if isinstance(result, Finished):
            outputs, omitted = self._abridger.outputs(key, result.outputs)
            result, step.omitted = replace(result, outputs=outputs), step.omitted + omitted
        note_result(step, self._echoes.redactor.result(result))
        if step.seconds is None:
            step.seconds = (self._now - step.started_at).total_seconds()
        self._finish(key)

    def _add(self, key: StepKey, node: TypedNode, status: str, **fields: object) -> None:
        described = describe_step(key, node, status, self._setup)
        self.steps[key] = Step.model_validate(described | {"started_at": self._now} | fields)

    def _finish(self, key: StepKey) -> None:
        self.steps[key].finished_at = self._now
        self._say("step_finished", key)
        if self._tell:
            del self.steps[key]

    def _note(self, step: Step, entry: Work | Waiting) -> None:
        if isinstance(entry, Waiting):
            step.status = "waiting"
            self._say("waiting", wait_id=entry.wait_id)
            return
        add_usage(step.usage, entry.usage)
        if isinstance(entry, AttemptFailed):
            step.attempts, step.error = entry.attempt, Notice.model_validate(entry.error)
            self._say("attempt_failed", entry.key)
        elif isinstance(entry, Settled):
            step.attempts, step.seconds, step.notes = entry.attempt, entry.seconds, entry.notes
            step.reused, step.answered_by = entry.is_reused, entry.answered_by

    def _say(
        self, kind: str, key: StepKey | None = None, *, by: str | None = None, wait_id: UUID | None = None
    ) -> None:
        if self._tell:
            step = key and self.steps[key].model_copy(update={"usage": dict(self.steps[key].usage)})
            self._tell(TimelineEvent((self.length, self._told), kind, self._now, key, step, by, wait_id))
            self._told += 1
