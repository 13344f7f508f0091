"""`analyze-code` and `security-scan`. Their tools read the code, in a worker process, and never run it."""

import json

from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import NodeFailure
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.repositories import worker
from edgewise_executor.effects.repositories.checkouts import Checkouts
from edgewise_executor.effects.repositories.scratch import Scratch
from edgewise_platform.processes import python_module, run_bounded
from edgewise_platform.settings import Settings

_MOST_OUTPUT_BYTES = 50_000_000
_MOST_EXPANSION = 10


async def examine(checkouts: Checkouts, scratch: Scratch, settings: Settings, call: EffectCall) -> Finished:
    if (depth := call.inputs.get("depth")) is not None and depth < 0:
        raise NodeFailure("wrong_type", f"The depth should be 0 or more, but is {depth}.")
    async with scratch.folder() as folder:
        archive, inner = await checkouts.open(call, call.inputs["path"])
        order = worker.Order(
            call.node.type.name,
            str(folder),
            inner[:4096],
            depth,
            settings.max_repository_bytes * _MOST_EXPANSION,
            call.node.node.timeout_seconds or settings.effect_timeout_seconds,
        )
        exited = await run_bounded(
            python_module(worker.__name__, json.dumps(order)),
            archive,
            seconds=None,
            max_output_bytes=_MOST_OUTPUT_BYTES,
            env={"PYTHONUTF8": "1", "HOME": str(folder), "PYTHONHASHSEED": "0"},
        )
    if exited.status:
        cause = exited.errors.rpartition("\n")[2][:300] or f"status {exited.status}"
        raise NodeFailure("analysis_failed", f"{call.node.title} stopped on this code: {cause}.")
    reply = json.loads(exited.output)
    if "code" in reply:
        raise NodeFailure(reply["code"], reply["message"])
    return Finished(reply["outputs"])
