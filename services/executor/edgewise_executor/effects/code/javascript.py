"""JavaScript in QuickJS. The engine shares its caller's memory, so it is kept in warm worker processes."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass

from edgewise_core.values.wire import dump_json
from edgewise_executor.effects.code.jobs import Job, Report
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.fairness.time_limits import waiting
from edgewise_platform.processes import Child, python_module, started

_WORKER = "edgewise_executor.effects.code.javascript_worker"
_JOBS_PER_WORKER = 1000


@dataclass(slots=True)
class _Worker:
    child: Child
    ending: AsyncExitStack
    jobs_done: int = 0

    async def receive(self) -> bytes:
        """One message, which follows a line with its length."""
        return await self.child.stdout.readexactly(int(await self.child.stdout.readuntil()))

    async def do(self, job: Job) -> Report:
        self.jobs_done += 1
        self.child.send(dump_json(job) + b"\n")
        async with asyncio.timeout(job.seconds):
            return Report.model_validate_json(await self.receive())


class JavaScriptSandbox:
    def __init__(self, workers: int) -> None:
        self._slots = Slots(workers)
        self._idle: list[_Worker] = []

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().ending.aclose()

    async def run(self, job: Job) -> Report:
        async with self._slots.taken(), AsyncExitStack() as unless_kept:
            with waiting():
                worker = await self._take(job)
            unless_kept.push_async_callback(worker.ending.aclose)
            try:
                report = await worker.do(job)
            except TimeoutError:
                return Report(problem="timeout")
            except asyncio.IncompleteReadError:
                return Report(problem="crash", detail=f"status {await worker.child.process.wait()}")
            if report.problem != "memory" and worker.jobs_done < _JOBS_PER_WORKER:
                unless_kept.pop_all()
                self._idle.append(worker)
            return report

    async def _take(self, job: Job) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).child.process.returncode is None:
                return worker
            await worker.ending.aclose()
        async with AsyncExitStack() as ending:
            child = await ending.enter_async_context(
                started(python_module(_WORKER, job.memory_bytes), env={"TZ": "UTC"})
            )
            await _Worker(child, ending).receive()
            return _Worker(child, ending.pop_all())
