from functools import partial

from fastapi import Request, Response

from edgewise.models.runs import Run, RunRequest
from edgewise.transport import MASKED_HEADER
from edgewise_executor.engine.launcher import Cause
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.privacy.showing import Screen
from edgewise_executor.features.runs.replying import UNFINISHED_REPLY, start_once
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Runner
from edgewise_platform.web.idempotency import Repeatable
from edgewise_platform.web.routing import router

routes = router("runs")


@routes.post("/workflows/{workflow_id}/runs", status_code=201, response_model=Run, responses=UNFINISHED_REPLY)
async def start_run(
    caller: Runner,
    attempt: Repeatable,
    workflow_id: str,
    body: RunRequest,
    executor: Executor,
    request: Request,
    branch: OnBranch = None,
) -> Response:
    """The run is stored before the reply. One that fails is still a 201: see its `status` and `error`."""
    prepare = partial(executor.launcher.prepare, caller, workflow_id, body, Cause(), branch)
    started = await start_once(executor, caller.tenant_id, attempt, prepare, wait=body.wait)
    if MASKED_HEADER in request.headers:
        screen = Screen(executor, caller, Response(), wants_masks=True)
        return started.reply(await screen.run(Run.model_validate(started.run)))
    return started.reply()
