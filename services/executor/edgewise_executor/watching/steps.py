import asyncio
from typing import Annotated

from pydantic import Field, TypeAdapter

from edgewise.models.common import Label, Page
from edgewise.models.steps import Step
from edgewise_executor.parts import Executor
from edgewise_executor.runs import journal
from edgewise_executor.runs.records import find_run
from edgewise_executor.watching.chronicle import Chronicle
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import HistoryPaging
from edgewise_platform.web.routing import router

routes = router("runs")

_BY_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0)])


@routes.get("/runs/{run_id}/steps")
async def list_steps(
    caller: Viewer, run_id: str, paging: HistoryPaging, executor: Executor, node_id: Label | None = None
) -> Page[Step]:
    """In the order in which they began, those of rounds and sub-workflows among them."""
    start = paging.after(_BY_PLACE) or 0
    async with executor.database.session() as session:
        run = await find_run(session, caller.tenant_id, run_id)
        pinned = await executor.programs.of_run(session, run)
    chronicle = await pinned.compute(lambda: Chronicle(run, pinned.program))
    while True:
        async with executor.database.session() as session:
            entries = await journal.read(session, run.id, chronicle.length)
        await asyncio.to_thread(chronicle.apply, entries)
        if len(entries) < journal.BATCH:
            break
    steps = [step for step in chronicle.steps.values() if node_id in (None, step.node_id)]
    return paging.page(steps[start : start + paging.rows_to_fetch], lambda _: start + paging.limit)
