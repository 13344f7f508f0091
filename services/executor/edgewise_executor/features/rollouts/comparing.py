"""Replays the runs of rollouts once they have ended, so that no caller waits for it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

import structlog
from sqlalchemy import func, insert, text, update
from sqlmodel import col, select

from edgewise.models.backtests import Difference
from edgewise.models.rollouts import Rollout
from edgewise_core.running.backtest import Verdict
from edgewise_core.running.program import VersionRef
from edgewise_core.values.wire import as_plain
from edgewise_executor.features.backtests.replaying import CAN_BE_REPLAYED, RECORDED, difference, replay
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.rollouts.tables import RolloutDifferenceRow
from edgewise_executor.store.runs import PENDING, RunRow, is_among
from edgewise_platform.database import Session, is_outage
from edgewise_platform.rollouts import find_rollout
from edgewise_platform.telemetry.logs import trace_of

log = structlog.get_logger()

_BATCH = 200
_IDLE_SECONDS = 1
_REST_PER_SECOND_OF_WORK = 4
_IS_DUE = text(f"verdict = '{PENDING}' AND finished_at IS NOT NULL")
"""Spelt as the index has it, which a parameter would not match."""
_TURN = select(func.pg_try_advisory_xact_lock(func.hashtextextended("compare rollouts", 0)))


async def compare_runs(executor: Parts) -> None:
    """One batch, on one executor at a time. It rests for most of the time, so live runs come first."""
    began, due = time.monotonic(), select(RunRow.id).where(_IS_DUE).order_by(col(RunRow.id)).limit(_BATCH)
    async with executor.database.session() as session:
        has_work = (await session.exec(due.limit(1))).first()
    run_ids: Sequence[UUID] = ()
    if has_work:
        async with executor.database.transaction() as transaction:
            if (await transaction.exec(_TURN)).one():
                run_ids = (await transaction.exec(due)).all()
                await _compare(executor, transaction, run_ids)
    rest = (time.monotonic() - began) * _REST_PER_SECOND_OF_WORK
    await asyncio.sleep(min(rest, _IDLE_SECONDS) if len(run_ids) == _BATCH else _IDLE_SECONDS)


async def _compare(executor: Parts, transaction: Session, run_ids: Sequence[UUID]) -> None:
    query = RECORDED.add_columns(col(RunRow.tenant_id), col(RunRow.workflow_id), col(RunRow.rollout))
    alike: dict[tuple[UUID, str, int, int], list[Any]] = defaultdict(list)
    for run in await (await transaction.connection()).execute(
        query.where(is_among(RunRow.id, run_ids), *CAN_BE_REPLAYED)
    ):
        alike[run.tenant_id, run.workflow_id, run.rollout, run.version].append(run)
    verdicts: dict[UUID, str | None] = dict.fromkeys(
        set(run_ids) - {run.id for runs in alike.values() for run in runs}
    )
    differences: list[Difference] = []
    for (tenant_id, workflow_id, number, _), runs in alike.items():
        if rollout := await find_rollout(transaction, tenant_id, workflow_id, number=number):
            for run_id, found in await _replayed(executor, tenant_id, rollout, runs):
                verdicts[run_id] = found.verdict if found else "unchanged"
                differences += filter(None, [found])
    await _store(transaction, verdicts, differences)


async def _replayed(
    executor: Parts, tenant_id: UUID, rollout: Rollout, runs: list[Any]
) -> list[tuple[UUID, Difference | None]]:
    """The runs are of one version. Those that there is no time for are left out."""
    is_canary = runs[0].version == rollout.version
    version, pins = (
        (rollout.live_version, rollout.live_pins) if is_canary else (rollout.version, rollout.pins)
    )
    async with executor.database.session() as session:
        other = await executor.programs.of(session, tenant_id, VersionRef(rollout.workflow_id, version), pins)
    try:
        verdicts = await replay(executor, tenant_id, runs, other.program)
    except Exception as error:
        if is_outage(error):
            raise
        if runs[1:]:  # one run must not hold up the others
            return [each for run in runs for each in await _replayed(executor, tenant_id, rollout, [run])]
        log.error("comparison_failed", run_id=str(runs[0].id), exception=trace_of(error, is_sensitive=True))  # noqa: TRY400
        verdicts = [Verdict("undetermined")]
    return [
        (run.id, None if verdict.name == "unchanged" else difference(run, verdict, other.program))
        for run, verdict in zip(runs, verdicts, strict=False)
    ]


async def _store(
    transaction: Session, verdicts: dict[UUID, str | None], differences: list[Difference]
) -> None:
    """A run may have been deleted or erased since it was read."""
    listed = select(RunRow.id).where(is_among(RunRow.id, verdicts), _IS_DUE).order_by(col(RunRow.id))
    kept = set(await transaction.exec(listed.with_for_update(key_share=True)))
    for verdict in set(verdicts.values()):
        judged = [run_id for run_id in kept if verdicts[run_id] == verdict]
        await transaction.exec(update(RunRow).where(is_among(RunRow.id, judged)).values(verdict=verdict))
    if rows := [
        {
            "run_id": each.run_id,
            "other_status": each.new_status,
            "other_outcome": each.new_outcome,
            "shown": as_plain(each),
        }
        for each in differences
        if each.run_id in kept
    ]:
        await (await transaction.connection()).execute(insert(RolloutDifferenceRow), rows)
