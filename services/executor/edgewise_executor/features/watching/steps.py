from functools import partial
from typing import Annotated

from pydantic import Field, TypeAdapter

from edgewise.models.common import Label, Page
from edgewise.models.steps import Step
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.masking import masked_step
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.watching.timeline import Timeline
from edgewise_executor.store import journal
from edgewise_executor.store.records import as_run, find_run
from edgewise_executor.store.runs import RunRow
from edgewise_platform.slicing import in_slices
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import HistoryPaging
from edgewise_platform.web.routing import router

routes = router("runs")

_BY_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0)])


@routes.get("/runs/{run_id}/steps")
async def list_steps(
    caller: Viewer,
    run_id: str,
    paging: HistoryPaging,
    executor: Executor,
    screen: Screened,
    node_id: Label | None = None,
) -> Page[Step]:
    """In the order in which they began, those of rounds and sub-workflows among them."""
    start = paging.after(_BY_PLACE) or 0
    async with executor.database.session() as session:
        run = await find_run(session, caller.tenant_id, run_id)
        key = run.id, await journal.length(session, run.id)
    steps = [] if run.erased_at else executor.step_lists.get(key) or await _steps_of(executor, run)
    if len(steps) > paging.limit:  # so that each further page need not play the run back again
        executor.step_lists[key] = steps
    wanted = [step for step in steps if step.node_id == node_id] if node_id else steps
    page = paging.page(wanted[start : start + paging.rows_to_fetch], lambda _: start + paging.limit)
    if hidden := await screen.to_hide(as_run(vars(run))):
        page.items = [masked_step(step, hidden) for step in page.items]
    return page


async def _steps_of(executor: Parts, run: RunRow) -> list[Step]:
    async with executor.database.session() as session:
        pinned = await executor.programs.of_run(session, run)
    timeline = await in_slices(lambda: Timeline(run, pinned.program, executor.cipher))
    while True:
        async with executor.database.session() as session:
            entries = await journal.read(session, run.id, timeline.length)
        await in_slices(partial(timeline.apply, entries))
        if len(entries) < journal.BATCH:
            return list(timeline.steps.values())
