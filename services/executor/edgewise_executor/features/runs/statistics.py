import asyncio
from typing import Annotated

from fastapi import Query
from sqlalchemy import BigInteger, cast, func, true
from sqlmodel import col, select

from edgewise.models.common import Moment, VersionNumber
from edgewise.models.tables import RuleCount, RunStatistics
from edgewise_core.analysis.flow import Flow
from edgewise_core.values.wire import load_json
from edgewise_executor.features.parts import Executor
from edgewise_executor.store.firings import as_counted, rules_of
from edgewise_executor.store.runs import RunRow
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("runs")


@routes.get("/workflows/{workflow_id}/statistics")
async def get_run_statistics(
    caller: Viewer,
    workflow_id: str,
    executor: Executor,
    *,
    version: VersionNumber | None = None,
    started_after: Annotated[Moment | None, Query()] = None,
    started_until: Annotated[Moment | None, Query()] = None,
) -> RunStatistics:
    """Counts the runs, and how often each rule of a decision table fired in them.

    Without `version` it counts the runs of all, and lists the rules of the version that a run would use.
    """
    wanted = [
        col(RunRow.tenant_id) == caller.tenant_id,
        col(RunRow.workflow_id) == workflow_id,
        ~col(RunRow.is_dry),
        *([col(RunRow.version) == version] if version else []),
        *([col(RunRow.started_at) > started_after] if started_after else []),
        *([col(RunRow.started_at) <= started_until] if started_until else []),
    ]
    fired = func.json_array_elements(RunRow.fired).table_valued("value")
    calls, node_id, rule_id, count = (func.json_array_element_text(fired.c.value, at) for at in range(4))
    by_rule = (
        select(calls, node_id, rule_id, func.sum(cast(count, BigInteger)))
        .select_from(RunRow)
        .join(fired, true())
        .where(*wanted)
        .group_by(calls, node_id, rule_id)
    )
    by_status = select(RunRow.status, func.count()).where(*wanted).group_by(RunRow.status)
    async with executor.database.session() as session:
        versions, tenant_id = executor.versions, caller.tenant_id
        head = await versions.head(session, tenant_id, workflow_id)
        canvas = await versions.canvas(session, tenant_id, workflow_id, head.existing(version or head.live))
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)
        runs = dict((await session.exec(by_status)).all())
        counts = as_counted(
            (load_json(row[0]), row[1], row[2], int(row[3])) for row in await session.exec(by_rule)
        )

    def listed() -> list[RuleCount]:
        keys = dict.fromkeys([*rules_of(Flow(canvas, catalog)), *sorted(counts, key=str)])
        return [RuleCount(**key._asdict(), fired=counts[key]) for key in keys]

    return RunStatistics(workflow_id=workflow_id, runs=runs, rules=await asyncio.to_thread(listed))
