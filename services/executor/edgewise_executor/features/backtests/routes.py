import time
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Request, Response, status
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from sqlalchemy import column, delete, func
from sqlmodel import col, select

from edgewise.models.backtests import (
    Backtest,
    BacktestRequest,
    BacktestSummary,
    Breakdown,
    DataSetReport,
    Difference,
    FileOptions,
    RowResult,
)
from edgewise.models.common import Page, Pins
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import split_line
from edgewise_executor.features.backtests.batches import LEASE, no_such_backtest
from edgewise_executor.features.backtests.data_sets import Plan, taking
from edgewise_executor.features.backtests.download import as_csv
from edgewise_executor.features.backtests.progress import next_batch, release
from edgewise_executor.features.backtests.replaying import candidates
from edgewise_executor.features.backtests.tables import BacktestRow, DataRow, DifferenceRow
from edgewise_executor.features.backtests.tally import Tally
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.showing import Screen, Screened
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Database
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Conflict, Forbidden, Invalid
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.idempotency import Attempt, Repeatable, Replay
from edgewise_platform.web.paging import BY_ID, BY_NUMBER, HistoryPaging, PageRequest, Paging
from edgewise_platform.web.routing import JSON_OR_FILE_BODY, file_in, router

routes = router("backtests")

_LONGEST_WAIT_SECONDS = 30
_FIRST_PAGE = PageRequest(limit=1000, cursor=None)
_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


class _Receipt(BaseModel):
    backtest_id: UUID


@routes.post(
    "/workflows/{workflow_id}/backtests",
    responses={202: {"model": Backtest, "description": "It is still running"}},
    openapi_extra=JSON_OR_FILE_BODY,
)
async def start_backtest(  # noqa: PLR0913
    *,
    caller: Editor,
    attempt: Repeatable,
    workflow_id: str,
    body: BacktestRequest,
    options: Annotated[FileOptions, Query()],
    executor: Executor,
    request: Request,
    screen: Screened,
    response: Response,
) -> Backtest:
    """Takes the latest finished runs, or a data set, through a version. It calls nothing, and stores no run.

    The body may be a CSV, XLSX or JSON Lines file. The options are then in the query.
    """
    if (file := file_in(request)) is not None:
        body = options.as_request()
    elif request.query_params.keys() - {"branch"}:
        raise Invalid("invalid_request", "The query is for a file. Put the options in the JSON body.")
    source = body.inputs if file is None else file
    _refuse_misplaced(body, is_data_set=source is not None)
    deadline = time.monotonic() + (_LONGEST_WAIT_SECONDS if body.wait else 0)
    try:
        test = await _add_backtest(executor, caller, workflow_id, options.branch, body, source, attempt)
    except Replay as twin:
        response.headers["Idempotent-Replayed"] = "true"
        test = await _found(
            executor.database, caller, str(_Receipt.model_validate_json(twin.reply).backtest_id)
        )
    else:
        while test.status == "running" and time.monotonic() < deadline:
            test = await next_batch(executor, test)
        if test.status == "running":
            await release(executor.database, test)
    if test.status == "running":
        response.status_code = status.HTTP_202_ACCEPTED
    return await _shown(executor.database, caller, screen, test, _FIRST_PAGE)


@routes.get("/workflows/{workflow_id}/backtests")
async def list_backtests(
    caller: Viewer, workflow_id: str, paging: Paging, executor: Executor
) -> Page[BacktestSummary]:
    """Newest first."""
    query = select(BacktestRow).filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
    if after := paging.after(BY_ID):
        query = query.where(BacktestRow.id < after)
    async with executor.database.session() as session:
        await executor.versions.head(session, caller.tenant_id, workflow_id)
        tests = await session.exec(query.order_by(col(BacktestRow.id).desc()).limit(paging.rows_to_fetch))
    return paging.page(list(map(BacktestSummary.model_validate, tests)), lambda test: test.id)


@routes.get("/backtests/{backtest_id}")
async def get_backtest(
    caller: Viewer, backtest_id: str, paging: HistoryPaging, executor: Executor, screen: Screened
) -> Backtest:
    """Its progress and its findings so far. It is kept for a week."""
    test = await _found(executor.database, caller, backtest_id)
    return await _shown(executor.database, caller, screen, test, paging)


@routes.get("/backtests/{backtest_id}/rows", response_class=Response, responses=_CSV)
async def download_backtest_rows(
    caller: Editor, backtest_id: str, executor: Executor, screen: Screened
) -> Response:
    """Every row of its data set, with what each version made of it."""
    test = await _found(executor.database, caller, backtest_id)
    if not test.plan:
        raise Invalid("invalid_request", "This backtest is of recorded runs, and has no data set.")
    if test.status != "finished":
        raise Conflict(
            "backtest_unfinished", f"The rows come once it has finished. Its status is {test.status}."
        )
    if await _hides_rows(screen, test):
        raise Forbidden("forbidden", "The rows have sensitive fields, and this request asks for masks.")
    headers = {
        **screen.headers,
        "Content-Disposition": f'attachment; filename="backtest-{test.id}.csv"',
        "Cache-Control": "private, no-store",
    }
    return StreamingResponse(as_csv(executor.database, test), media_type="text/csv", headers=headers)


@routes.delete("/backtests/{backtest_id}", status_code=204)
async def delete_backtest(caller: Editor, backtest_id: str, executor: Executor) -> None:
    """With its data set. One that is running stops."""
    test = await _found(executor.database, caller, backtest_id)
    async with executor.database.session() as session:
        await session.exec(delete(BacktestRow).filter_by(id=test.id))


async def _found(database: Database, caller: Caller, backtest_id: str) -> BacktestRow:
    test = None
    with suppress(ValueError):
        async with database.session() as session:
            test = await session.get(BacktestRow, UUID(backtest_id))
    if test is None or test.tenant_id != caller.tenant_id:
        raise no_such_backtest(backtest_id)
    return test


def _refuse_misplaced(body: BacktestRequest, *, is_data_set: bool) -> None:
    for name in ("last", "of_version") if is_data_set else ("compare_to", "by", "columns"):
        if name in body.model_fields_set and getattr(body, name):
            kind = "recorded runs, not a data set" if is_data_set else "a data set. Send inputs, or a file"
            raise Invalid("invalid_request", f"{name} is for {kind}.")


async def _add_backtest(
    executor: Parts,
    caller: Caller,
    workflow_id: str,
    branch: str | None,
    body: BacktestRequest,
    source: bytes | list[JsonObject] | None,
    attempt: Attempt | None,
) -> BacktestRow:
    tenant_id, programs = caller.tenant_id, executor.programs
    async with executor.database.session() as session:
        if attempt:
            await attempt.replay_if_answered(session)
        head = await executor.versions.head(session, tenant_id, workflow_id)
        line = await executor.versions.head(session, tenant_id, workflow_id, branch)
        version, branch = line.existing(body.version or line.latest), split_line(line.workflow_id)[1]
        old = new = await programs.for_new_run(session, tenant_id, line.unpublished(), version)
        if source is not None and (
            compare_to := body.compare_to or (head.live if branch else head.published)
        ):
            old = await programs.for_new_run(session, tenant_id, head, head.existing(compare_to))
    async with AsyncExitStack() as stack:
        limits, taken = executor.settings.limits_alone(), None
        if source is not None:
            taken = await stack.enter_async_context(taking(source, body, old, new, limits))
        transaction = await stack.enter_async_context(executor.database.transaction())
        test = BacktestRow(
            id=new_id(),
            tenant_id=tenant_id,
            workflow_id=workflow_id,
            branch=branch,
            version=version,
            pins=new.pins.model_dump(),
            of_version=body.of_version and head.existing(body.of_version),
            status="running",
            total=taken.count if taken else 0,
            before_run=new_id(),
            leased_until=datetime.now(UTC) + LEASE,
        )
        if taken:
            test.plan = taken.plan.model_dump()
            test.tally = Tally(breakdowns=[Breakdown(column=name) for name in taken.plan.by]).model_dump()
        else:
            latest = select(RunRow.id).where(*candidates(test)).limit(body.last).subquery()
            test.total = (await transaction.exec(select(func.count()).select_from(latest))).one()
        transaction.add(test)
        if taken:
            await transaction.flush()
            await taken.store(transaction, test.id)
            test.leased_until = datetime.now(UTC) + LEASE
        if attempt:
            await attempt.record(transaction, _Receipt(backtest_id=test.id))
    return test


async def _shown(
    database: Database, caller: Caller, screen: Screen, test: BacktestRow, paging: PageRequest
) -> Backtest:
    summary = vars(test) | vars(BacktestSummary.model_validate(test))
    if not test.plan:
        page = await _differences(database, test, paging)
        runs = await screen.differences(page.items, (test.tried, Pins.model_validate(test.pins)))
        return Backtest(**summary, runs=runs, next_cursor=page.next_cursor)
    # Even a total may be one person's figure.
    if not caller.has_role("editor") or await _hides_rows(screen, test):
        return Backtest(**summary, runs=[])
    plan, tally = Plan.model_validate(test.plan), Tally.model_validate(test.tally)
    query = select(DataRow.reference, DataRow.result).filter_by(backtest_id=test.id)
    query = query.where(column("is_notable"), DataRow.number > (paging.after(BY_NUMBER) or 0))
    async with database.session() as session:
        found = await session.exec(query.order_by(col(DataRow.number)).limit(paging.rows_to_fetch))
    rows = paging.page([RowResult(**dict(row or {}, reference=at)) for at, row in found], lambda row: row.row)
    report = DataSetReport(
        columns={name: path and ".".join(path) for name, path in plan.columns},
        unfilled=plan.unfilled,
        outcomes=tally.whole.outcomes,
        totals=tally.whole.totals,
        expected=tally.whole.expected,
        assumed=tally.assumed,
        breakdowns=tally.breakdowns,
        rows=rows.items,
    )
    return Backtest(**summary, runs=[], data_set=report, next_cursor=rows.next_cursor)


async def _hides_rows(screen: Screen, test: BacktestRow) -> bool:
    plan = Plan.model_validate(test.plan)
    return screen.hides(
        await screen.sensitivity(test.tried, Pins.model_validate(test.pins))
        or await screen.sensitivity(VersionRef(test.workflow_id, plan.compare_to), plan.pins)
    )


async def _differences(database: Database, test: BacktestRow, paging: PageRequest) -> Page[Difference]:
    query = select(DifferenceRow.shown).where(DifferenceRow.backtest_id == test.id)
    if after := paging.after(BY_ID):
        query = query.where(DifferenceRow.run_id < after)
    async with database.session() as session:
        shown = await session.exec(
            query.order_by(col(DifferenceRow.run_id).desc()).limit(paging.rows_to_fetch)
        )
    return paging.page(list(map(Difference.model_validate, shown)), lambda difference: difference.run_id)
