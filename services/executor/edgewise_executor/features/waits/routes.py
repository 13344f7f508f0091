from datetime import UTC, datetime

from sqlalchemy import all_, any_, func, literal, or_
from sqlmodel import col, select

from edgewise.intake import refuse_large_values
from edgewise.models.common import FieldError, Label, Page
from edgewise.models.runs import Run, Wait, WaitAnswer
from edgewise_core.nodes.pause import APPROVED, REJECTED, TIMED_OUT
from edgewise_core.values import schemas
from edgewise_core.values.schemas import Checker, Violation, summarise
from edgewise_core.values.sensitive import declared_in
from edgewise_executor.engine.waits import close_wait, with_defaults
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.runs.replying import current
from edgewise_executor.store.files.store import files_among, mark_sensitive
from edgewise_executor.store.records import find_run
from edgewise_executor.store.waits import WaitRow
from edgewise_platform.refusals import Conflict, Forbidden, Invalid, NotFound, pointing_at
from edgewise_platform.web.callers import Caller, Runner, Viewer
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("waits")


@routes.get("/waits")
async def list_waits(
    caller: Viewer,
    paging: Paging,
    executor: Executor,
    screen: Screened,
    *,
    workflow_id: Label | None = None,
    mine: bool = False,
) -> Page[Wait]:
    """What is waiting for a person, oldest first. With `mine`, not what others must decide."""
    query = select(WaitRow).where(WaitRow.tenant_id == caller.tenant_id, col(WaitRow.closed_as).is_(None))
    if workflow_id:
        query = query.where(WaitRow.workflow_id == workflow_id)
    if mine:
        approvers = col(WaitRow.approvers)
        query = query.where(or_(func.cardinality(approvers) == 0, literal(caller.user) == any_(approvers)))
        if caller.is_namesake:
            query = query.where(or_(func.cardinality(approvers) == 0, col(WaitRow.id) > caller.user_id))
        query = query.where(literal(caller.user) != all_(col(WaitRow.starters)))
    if after := paging.after(BY_ID):
        query = query.where(WaitRow.id > after)
    async with executor.database.session() as session:
        rows = await session.exec(query.order_by(col(WaitRow.id)).limit(paging.rows_to_fetch))
    page = paging.page([row.as_wait() for row in rows], lambda wait: wait.id)
    page.items = await screen.waits(page.items)
    return page


@routes.post("/runs/{run_id}/answers")
async def answer_wait(
    caller: Runner, run_id: str, body: WaitAnswer, executor: Executor, screen: Screened
) -> Run:
    """The first answer counts, and a later one is a 409. Who answered is recorded with the step."""
    refuse_large_values(body.values, executor.settings)
    async with executor.database.transaction() as transaction:
        run = await find_run(transaction, caller.tenant_id, run_id, lock=True)
        wait = await transaction.get(WaitRow, body.waiting_id)
        if wait is None or wait.run_id != run.id:
            raise NotFound("wait_not_found", f"This run has no wait {body.waiting_id}.")
        _refuse_unless_open_to(wait, caller)
        outcome = _chosen_outcome(wait, body.outcome)
        if outcome == APPROVED and caller.user in wait.starters:
            detail = (
                "You started this run, so someone else must approve it, unless the node's approvers name you."
            )
            raise Forbidden("own_run", detail)
        _check_values(wait, body, outcome)
        await mark_sensitive(
            transaction, run.tenant_id, files_among(body.values, declared_in(wait.shown["form"]))
        )
        await close_wait(transaction, wait, outcome, body.values, caller.user)
        await executor.dispatcher.activate(transaction, run)
    executor.signals.journal_grew(run.id)
    return await screen.run(await current(executor, caller.tenant_id, run.id, wait=body.wait))


def _refuse_unless_open_to(wait: WaitRow, caller: Caller) -> None:
    is_overdue = wait.deadline and wait.deadline <= datetime.now(UTC)
    if closed_as := wait.closed_as or (is_overdue and TIMED_OUT):
        raise Conflict("wait_closed", f"This wait is over: {closed_as}.", closed_as=closed_as)
    if wait.approvers and caller.user not in wait.approvers:
        raise Forbidden(
            "not_an_approver", f"Only {' or '.join(wait.approvers)} may answer, and you are {caller.user}."
        )
    if (
        wait.approvers and caller.is_namesake and caller.user_id and wait.id < caller.user_id
    ):  # ids rise with time
        detail = (
            f"This was asked of an earlier user named {caller.user}. Cancel and retry the run to ask again."
        )
        raise Forbidden("not_an_approver", detail)


def _chosen_outcome(wait: WaitRow, asked: str | None) -> str:
    outcomes: list[str] = wait.shown["outcomes"]
    if asked is None and len(outcomes) == 1:
        return outcomes[0]
    if asked is None or asked not in outcomes:
        error = FieldError(pointer="/outcome", detail=f"Should be {' or '.join(outcomes)}")
        raise Invalid.fields("invalid_request", [error])
    return asked


def _check_values(wait: WaitRow, answer: WaitAnswer, outcome: str) -> None:
    form, values = wait.shown["form"], with_defaults(wait, answer.values)
    fields, checker = schemas.property_names(schemas.inline_refs(form)), Checker(form)
    violations = [Violation([name], "is not a field of the form") for name in values if name not in fields]
    # Nobody has to fill in a form in order to say no.
    violations += checker.field_violations(values) if outcome == REJECTED else checker.violations(values)
    if violations:
        detail = f"The values do not fit the form: {summarise(violations[:20])}."
        raise Invalid("invalid_values", detail, errors=pointing_at(violations, "values"))
