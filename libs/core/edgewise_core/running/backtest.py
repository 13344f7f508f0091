"""Takes a recorded run through another version. Code is run; other results come from the record."""

import heapq
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from edgewise_core.analysis.readers import shapes_needed
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.data.code import CODE
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.behaviour import Result, Trace, call_of, ended_alike
from edgewise_core.running.blinding import Masks
from edgewise_core.running.journal import Entry, Settled
from edgewise_core.running.playback import Playback
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Ending, Failed, RuleKey, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.running.stand_ins import without_secrets
from edgewise_core.running.walk import Walk
from edgewise_core.values import JsonObject, canonical

REFUSED = Result("refused")


@dataclass(frozen=True, slots=True)
class Recorded:
    program: Program
    inputs: JsonObject
    setup: Setup
    journal: Sequence[Entry]
    result: Result
    masks: Masks | None = None

    @property
    def setup_today(self) -> Setup:
        """The version is tried as it would run now, so a backtest also shows what an upgrade changes."""
        return self.setup.model_copy(update={"revision": REVISION})

    def played_back(self) -> tuple[Trace, Ending | None]:
        playback = Playback(self.program, self.inputs, self.setup, trace := Trace(), self.masks)
        for entry in self.journal:
            playback.apply(entry)
        return trace, playback.ending


@dataclass(frozen=True, slots=True)
class Verdict:
    name: Literal["unchanged", "changed", "undetermined"]
    result: Result | None = None
    """None if it is undetermined."""
    step: StepKey | None = None
    fired: Mapping[RuleKey, int] = field(default_factory=dict)


Replaying: TypeAlias = Generator[Effect, Finished | Failed, Verdict]
"""Yields each code node whose result is not on record, and is sent what it gives."""


class _Answers:
    """The recorded results of effects. Each serves once, for the very call that it answered."""

    def __init__(self, recorded: Recorded, trace: Trace) -> None:
        self._program = recorded.program
        self._by_call: dict[str, dict[StepKey, tuple[int, Settled]]] = defaultdict(dict)
        self._abandoned = {
            call_of(*step)
            for key, step in trace.began_with.items()
            if step[0].is_effect and key not in trace.results
        }
        for place, entry in enumerate(recorded.journal):
            if isinstance(entry, Settled) and entry.key in trace.results:
                self._by_call[call_of(*trace.began_with[entry.key])][entry.key] = place, entry

    def was_abandoned(self, effect: Effect) -> bool:
        """The recorded run began this call too, but failed before it had the result."""
        return call_of(effect.node, effect.inputs) in self._abandoned

    def take(self, effect: Effect, program: Program) -> tuple[int, Settled] | None:
        same_call = self._by_call[call_of(effect.node, effect.inputs)]
        # A node that has been renamed. Another that is still there keeps its own answer, as an approval must.
        gone = (key for key in same_call if key.rounds == effect.key.rounds and not _owner(program, key))
        key = effect.key if effect.key in same_call else next(gone, None)
        return same_call.pop(key) if key and self._had_the_same_readers(key, effect) else None

    def _had_the_same_readers(self, key: StepKey, effect: Effect) -> bool:
        """A transformer asks its model for the shape that they need, so that is part of its call."""
        if effect.node.type.name != "llm-transformer" or not (old := _owner(self._program, key)):
            return True
        needs = shapes_needed(old.flow, key.node_id), shapes_needed(effect.flow, effect.node.id)
        return set(map(canonical, needs[0])) == set(map(canonical, needs[1]))


def _owner(program: Program, key: StepKey) -> Program | None:
    """The workflow or sub-workflow that has the step, if any."""
    for node_id in key.calls:
        node = program.flow.nodes.get(node_id)
        callee = program.callees.get(node.node.config.get("workflow_id", "")) if node else None
        if callee is None:
            return None
        program = callee
    return program if key.node_id in program.flow.nodes else None


def backtest(recorded: Recorded, program: Program) -> Replaying:
    if program.input_violations(recorded.inputs):
        return Verdict("changed", REFUSED)
    # For most runs, no trace is needed to see that nothing has changed.
    if not (recorded.journal or program.conversation_fields or recorded.program.conversation_fields):
        walk = Walk(program, recorded.inputs, recorded.setup_today)
        walk.advance()
        if walk.ending and Result.of(walk.ending).equals(recorded.result):
            return Verdict("unchanged", recorded.result, fired=walk.ending.fired)

    return (yield from _step_by_step(recorded, program))


def _step_by_step(recorded: Recorded, program: Program) -> Replaying:
    (old, old_ending), new = recorded.played_back(), Trace()
    answers, walk = (
        _Answers(recorded, old),
        Walk(program, recorded.inputs, recorded.setup_today, new, recorded.masks),
    )
    # In the order in which they came, as that decides which of two failures ends a run.
    ready: list[tuple[int, StepKey, Finished | Failed]] = []
    while True:
        for effect in walk.advance():
            if found := answers.take(effect, program):
                heapq.heappush(ready, (found[0], effect.key, found[1].result))
            elif effect.node.type is CODE and without_secrets(effect).inputs == effect.inputs:
                heapq.heappush(ready, (-1, effect.key, (yield effect)))
            elif not answers.was_abandoned(effect):
                return Verdict("undetermined", step=effect.key)
        if walk.ending:
            break
        if not ready:
            return Verdict("undetermined", step=next(iter(walk.pending)))
        _, key, given = heapq.heappop(ready)
        walk.settle(key, given)
    result = Result.of(walk.ending)
    is_alike = result.equals(recorded.result) and old_ending and ended_alike(walk.ending, old_ending)
    if is_alike and new.calls(besides=CODE) == old.calls(besides=CODE):
        return Verdict("unchanged", result, fired=walk.ending.fired)
    return Verdict("changed", result, new.first_difference(old), walk.ending.fired)
