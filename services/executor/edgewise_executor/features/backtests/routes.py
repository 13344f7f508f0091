import time
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from fastapi import Response, status
from pydantic import BaseModel
from sqlalchemy import func
from sqlmodel import col, select

from edgewise.models.backtests import Backtest, BacktestRequest, Difference
from edgewise_executor.features.backtests.replaying import LEASE, candidates, release, replay_batch
from edgewise_executor.features.backtests.tables import BacktestRow, DifferenceRow
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Database
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.idempotency import Attempt, Repeatable, Replay
from edgewise_platform.web.paging import BY_ID, HistoryPaging, PageRequest
from edgewise_platform.web.routing import router

routes = router("backtests")

_LONGEST_WAIT_SECONDS = 30
_FIRST_PAGE = PageRequest(limit=1000, cursor=None)


class _Receipt(BaseModel):
    backtest_id: UUID


@routes.post(
    "/workflows/{workflow_id}/backtests",
    responses={202: {"model": Backtest, "description": "It is still running"}},
)
async def start_backtest(
    caller: Editor,
    attempt: Repeatable,
    workflow_id: str,
    body: BacktestRequest,
    executor: Executor,
    response: Response,
) -> Backtest:
    """Replays the latest finished runs through a version. It calls nothing, and changes no run."""
    deadline = time.monotonic() + (_LONGEST_WAIT_SECONDS if body.wait else 0)
    try:
        test = await _add_backtest(executor, caller, workflow_id, body, attempt)
    except Replay as twin:
        response.headers["Idempotent-Replayed"] = "true"
        first = _Receipt.model_validate_json(twin.reply)
        shown = await get_backtest(caller, str(first.backtest_id), _FIRST_PAGE, executor)
        if shown.status == "running":
            response.status_code = status.HTTP_202_ACCEPTED
        return shown
    while test.status == "running" and time.monotonic() < deadline:
        test = await replay_batch(executor, test)
    if test.status == "running":
        await release(executor.database, test)
        response.status_code = status.HTTP_202_ACCEPTED
    return await _shown(executor.database, test, _FIRST_PAGE)


@routes.get("/backtests/{backtest_id}")
async def get_backtest(
    caller: Viewer, backtest_id: str, paging: HistoryPaging, executor: Executor
) -> Backtest:
    """Its progress and its findings so far. It is kept for a week."""
    test = None
    with suppress(ValueError):
        async with executor.database.session() as session:
            test = await session.get(BacktestRow, UUID(backtest_id))
    if test is None or test.tenant_id != caller.tenant_id:
        raise NotFound("backtest_not_found", f"There is no backtest {backtest_id[:80]!r}.")
    return await _shown(executor.database, test, paging)


async def _add_backtest(
    executor: Parts, caller: Caller, workflow_id: str, body: BacktestRequest, attempt: Attempt | None
) -> BacktestRow:
    async with executor.database.transaction() as session:
        if attempt:
            await attempt.replay_if_answered(session)
        head = await executor.versions.head(session, caller.tenant_id, workflow_id)
        version = head.existing(body.version or head.latest)
        pinned = await executor.programs.for_new_run(session, caller.tenant_id, head.unpublished(), version)
        test = BacktestRow(
            id=new_id(),
            tenant_id=caller.tenant_id,
            workflow_id=workflow_id,
            version=version,
            pins=pinned.pins.model_dump(),
            of_version=body.of_version and head.existing(body.of_version),
            status="running",
            total=0,
            before_run=new_id(),
            leased_until=datetime.now(UTC) + LEASE,
        )
        latest = select(RunRow.id).where(*candidates(test)).limit(body.last).subquery()
        test.total = (await session.exec(select(func.count()).select_from(latest))).one()
        session.add(test)
        if attempt:
            await attempt.record(session, _Receipt(backtest_id=test.id))
    return test


async def _shown(database: Database, test: BacktestRow, paging: PageRequest) -> Backtest:
    query = select(DifferenceRow.shown).where(DifferenceRow.backtest_id == test.id)
    if after := paging.after(BY_ID):
        query = query.where(DifferenceRow.run_id < after)
    async with database.session() as session:
        shown = await session.exec(
            query.order_by(col(DifferenceRow.run_id).desc()).limit(paging.rows_to_fetch)
        )
    page = paging.page(list(map(Difference.model_validate, shown)), lambda difference: difference.run_id)
    return Backtest(**vars(test), replayed=test.replayed, runs=page.items, next_cursor=page.next_cursor)
