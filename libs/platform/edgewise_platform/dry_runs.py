"""Dry runs that are not stored. Only the executor has sandboxes, so each code node is a trial there."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import TypeAlias

from edgewise.errors import EdgewiseError
from edgewise.models.trials import Trial, TrialRequest
from edgewise.transport import Transport
from edgewise_core.language.expressions import ValueExpression
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.journal import Settled
from edgewise_core.running.playback import Playback
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Ending, Failed, Observer
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject
from edgewise_platform.refusals import Unavailable
from edgewise_platform.web.callers import Caller

RunCode: TypeAlias = Callable[[Effect], Awaitable[Finished | Failed]]


def as_trial(code: Effect) -> TrialRequest:
    literals = {name: ValueExpression(value=value) for name, value in code.inputs.items()}
    return TrialRequest(node=code.node.node.model_copy(update={"inputs": literals, "writes": {}}))


def result_of(trial: Trial) -> Finished | Failed:
    return Failed(trial.error.code, trial.error.message) if trial.error else Finished(trial.outputs or {})


def code_runner(executor: Transport, caller: Caller, internal_secret: str) -> RunCode:
    # A trial takes an editor because it may make a call. Code makes none, so a viewer may check a version.
    headers = caller.model_copy(update={"role": "editor"}).headers(internal_secret)

    async def run_code(code: Effect) -> Finished | Failed:
        try:
            return result_of(await executor.call(Trial, "POST", "/trials", as_trial(code), headers=headers))
        except EdgewiseError as error:
            raise Unavailable("service_unavailable", f"Code cannot be run at present. {error}") from None

    return run_code


async def walk_dry(
    program: Program, inputs: JsonObject, setup: Setup, observer: Observer, run_code: RunCode
) -> Ending:
    playback = await asyncio.to_thread(Playback, program, inputs, setup, observer)
    while not playback.ending:
        code, _ = next(playback.due())
        result = await run_code(code)
        await asyncio.to_thread(playback.apply, Settled(at=datetime.now(UTC), key=code.key, result=result))
    return playback.ending
