"""A dry run that is not stored, and that depends on nothing but its inputs, its stand-ins and its context."""

from collections.abc import Mapping
from typing import NamedTuple

from edgewise_core.canvas.context import RunContext
from edgewise_core.language.scope import REVISION
from edgewise_core.running.behaviour import Result, Trace
from edgewise_core.running.playback import Playback
from edgewise_core.running.program import Program
from edgewise_core.running.results import Ending
from edgewise_core.running.setup import Setup
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits

_TIME = "2026-01-01T00:00:00.000000Z"
CONTEXT = RunContext(
    run_id="00000000-0000-7000-8000-000000000000",
    user="rehearsal",
    started_at=_TIME,
    trigger="manual",
    triggered_at=_TIME,
    conversation_id=None,
)


class Rehearsal(NamedTuple):
    inputs: JsonObject
    """With their defaults."""
    ending: Ending
    trace: Trace
    context: RunContext = CONTEXT

    @property
    def result(self) -> Result:
        return Result.of(self.ending)

    @property
    def reached(self) -> set[str]:
        """The workflow's own nodes that ran, those in containers too."""
        return {key.node_id for key in self.trace.began_with if not key.calls}


def rehearse(
    program: Program,
    inputs: JsonObject,
    stand_ins: Mapping[str, StandIn],
    limits: Limits,
    context: RunContext = CONTEXT,
) -> Rehearsal | None:
    """None if the inputs break the contract."""
    if program.input_violations(inputs):
        return None
    setup = Setup(context=context, limits=limits, revision=REVISION, is_dry=True, stand_ins=dict(stand_ins))
    ending = Playback(program, inputs, setup, trace := Trace()).ending
    assert ending  # noqa: S101 - a dry run waits for nothing
    return Rehearsal(program.with_defaults(inputs), ending, trace, context)
