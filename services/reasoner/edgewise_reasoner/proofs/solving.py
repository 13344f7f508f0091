"""Gives a job to a worker process, and holds it to its deadline."""

import asyncio
import pickle
import time
from contextlib import AbstractAsyncContextManager

import structlog

from edgewise.models.proofs import Proof
from edgewise_core.values.wire import load_model
from edgewise_platform.processes import TooMuchOutput, python_module, run_bounded
from edgewise_reasoner.proofs.job import Job, nothing_known

log = structlog.get_logger()

_GRACE_SECONDS = 1
_BUSY = "Other proofs kept the solver busy for all of this time."
_TOO_LARGE = "The workflow is too large for the solver in this time."
_MOST_OUTPUT_BYTES = 50_000_000


async def solve(job: Job, turn: AbstractAsyncContextManager[object]) -> Proof:
    """`turn` waits for a free solver."""
    reason = _BUSY
    try:
        async with asyncio.timeout(job.deadline + _GRACE_SECONDS - time.monotonic()), turn:
            reason = _TOO_LARGE
            exited = await run_bounded(
                python_module("edgewise_reasoner.proofs.worker"),
                await asyncio.to_thread(pickle.dumps, job),
                seconds=None,
                max_output_bytes=_MOST_OUTPUT_BYTES,
            )
    except (TimeoutError, TooMuchOutput):
        return nothing_known(job, reason)
    if exited.status:
        log.error("proof_failed", workflow_id=job.sources[0].ref.workflow_id, errors=exited.errors)
        return nothing_known(job, "The solver failed. The server's log has the cause.")
    return load_model(Proof, exited.output)
