"""Python in Monty, an interpreter that has no way to reach the host. Its pool keeps the workers warm."""

import asyncio
import re
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from edgewise_core.values import NodeFailure
from edgewise_executor.effects.code.jobs import Job, Problem, Report
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.fairness.time_limits import waiting

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, AsyncMontySession, PrintCallback

_SCRIPT = "main.py"
_READ_DECIMALS = """
import decimal as __decimal
__decimal.getcontext().prec = __digits
def __with_decimals(value):
    if isinstance(value, dict):
        return {name: __with_decimals(item) for name, item in value.items()}
    if isinstance(value, list):
        return [__with_decimals(item) for item in value]
    is_marked = isinstance(value, str) and value.startswith(__mark)
    return __decimal.Decimal(value[len(__mark):]) if is_marked else value
__inputs = __with_decimals(__inputs)
"""
_CALL = """
__returned = main(**__inputs) if __by_keyword else main(__inputs)
if type(__returned).__name__ == "coroutine":
    __returned = await __returned
"""
_WRITE = """
import json as __json
import decimal as __decimal
def __marked(value):
    if not (isinstance(value, __decimal.Decimal) and value.is_finite()):
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
    return f"{__mark}{value}"
__json.dumps(
    __returned, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=__marked
)[:__most + 1]
"""
# Code may raise these types too. Only the wording tells the interpreter's own.
_LIMITS: dict[str, Problem] = {
    r"TimeoutError: [a-z ]*limit exceeded: \d": "timeout",
    r"MemoryError: [a-z ]*limit exceeded": "memory",
}


class MontySandbox:
    def __init__(self, workers: int) -> None:
        self._slots = Slots(workers)
        self._opening = asyncio.Lock()
        self._stack = AsyncExitStack()
        self._pool: AsyncMonty | None = None

    async def aclose(self) -> None:
        await self._stack.aclose()

    async def _opened_pool(self) -> "AsyncMonty":
        from pydantic_monty import AsyncMonty  # noqa: PLC0415

        async with self._opening:
            try:
                self._pool = self._pool or await self._stack.enter_async_context(
                    AsyncMonty(max_processes=self._slots.most)
                )
            except (OSError, RuntimeError) as error:
                message = f"This executor cannot start the program monty, which runs Python ({error})."
                raise NodeFailure("runtime_unavailable", message) from None
            return self._pool

    async def run(self, job: Job) -> Report:
        import pydantic_monty as monty  # noqa: PLC0415 - most installations run no code

        with waiting():
            pool = await self._opened_pool()
        printed = ""

        def keep(_stream: str, text: str) -> None:
            nonlocal printed
            printed += text[: job.kept_printed - len(printed)]

        limits = monty.ResourceLimits(
            max_feed_duration_secs=job.seconds, max_total_sleep_secs=job.seconds, max_memory=job.memory_bytes
        )
        checkout = pool.checkout(
            script_name=_SCRIPT, limits=limits, os_policy={"sleep_system_max": job.seconds * 2}
        )
        try:
            async with self._slots.taken(), AsyncExitStack() as stack:
                with waiting():
                    session = await stack.enter_async_context(checkout)
                async with asyncio.timeout(job.seconds):
                    report = await _run_in(session, job, keep)
        except TimeoutError:
            report = Report(problem="timeout")
        except monty.MontyCrashedError as error:
            report = Report(problem="timeout" if error.timed_out else "crash", detail=str(error))
        return report.model_copy(update={"printed": printed})


async def _run_in(session: "AsyncMontySession", job: Job, keep: "PrintCallback") -> Report:
    from pydantic_monty import MontyRuntimeError, MontySyntaxError  # noqa: PLC0415

    otherwise: Problem = "exception"
    given = {"__inputs": job.inputs, "__by_keyword": job.by_keyword, "__most": job.output_bytes}
    given |= {"__mark": job.mark, "__digits": job.digits}
    try:
        await session.feed_run(f"{job.source}\nNone", print_callback=keep)
        await session.feed_run(
            (_READ_DECIMALS if job.digits else "") + _CALL, inputs=given, print_callback=keep
        )
        otherwise = "not_json"
        return Report(returned=str(await session.feed_run(_WRITE, print_callback=keep)))
    except (MontyRuntimeError, MontySyntaxError) as error:
        lines = [frame.line for frame in error.traceback() if frame.filename == "<python-input-0>"]
        detail = error.display("type-msg")[:1000] + (f" (line {lines[-1]})" if lines else "")
        limits = (problem for wording, problem in _LIMITS.items() if re.match(wording, detail))
        return Report(problem=next(limits, otherwise), detail=detail)
