"""Replays the next recorded runs."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Text, cast, func, insert
from sqlmodel import col, select

from edgewise.models.backtests import Difference
from edgewise.models.common import Pins
from edgewise.models.runs import Place
from edgewise_core.running.backtest import Recorded, Replaying, Verdict, backtest
from edgewise_core.running.behaviour import Result
from edgewise_core.running.journal import ENTRY
from edgewise_core.running.program import Program, VersionRef
from edgewise_core.values.lines import main_of
from edgewise_core.values.wire import as_plain, load_json
from edgewise_executor.engine.conversations import CONFLICT
from edgewise_executor.features.backtests.batches import advancing, rule_shifts, top_level, verdicts_of
from edgewise_executor.features.backtests.tables import BacktestRow, DifferenceRow
from edgewise_executor.features.parts import Parts
from edgewise_executor.secrets.sealing import Echoes
from edgewise_executor.store.firings import as_counted
from edgewise_executor.store.runs import JournalRow, RunRow
from edgewise_executor.store.setups import setup_of
from edgewise_platform.database import Session
from edgewise_platform.versions import DELETIONS

_BATCH = 250
_RUNS: Any = RunRow.__table__  # type: ignore[attr-defined]
RECORDED = _RUNS.select().with_only_columns(
    *(
        _RUNS.c[name]
        for name in ("id", "version", "reference", "inputs", "status", "outcome", "output", "fired")
    ),
    *(_RUNS.c[name] for name in ("activations", "started_by", "started_at", "setup")),
    cast(_RUNS.c.pins, Text).label("pins"),
)
CAN_BE_REPLAYED = (
    col(RunRow.status).in_(["succeeded", "failed"]),
    ~col(RunRow.is_dry),
    col(RunRow.erased_at).is_(None),
    ~DELETIONS.select()  # one of its sub-workflows is gone
    .where(DELETIONS.c.tenant_id == RunRow.tenant_id)
    .where(col(RunRow.pins)["workflows"].op("->")(DELETIONS.c.workflow_id).is_not(None))
    .correlate_except(DELETIONS)
    .exists(),
    # Another run made these fail, which no replay of them can show.
    ~func.coalesce(cast(RunRow.error, Text), "").regexp_match(f'"code": ?"{CONFLICT}"'),
)


def candidates(test: BacktestRow) -> list[ColumnElement[bool]]:
    """Picks the runs that are still to be replayed."""
    return [
        col(RunRow.tenant_id) == test.tenant_id,
        col(RunRow.workflow_id) == test.workflow_id,
        col(RunRow.id) < test.before_run,
        *CAN_BE_REPLAYED,
        *([col(RunRow.version) == test.of_version] if test.of_version else []),
    ]


async def replay(executor: Parts, tenant_id: UUID, runs: Sequence[Any], program: Program) -> list[Verdict]:
    """Of the first of these rows of `RECORDED`, as many as there is time for."""
    async with executor.database.session() as session:
        old_programs = {
            (version, pins): await executor.programs.of(
                session,
                tenant_id,
                VersionRef(main_of(program.ref.workflow_id), version),
                Pins.model_validate_json(pins),
            )
            for version, pins in {(run.version, run.pins) for run in runs}
        }
        journals = await _journals(session, [run.id for run in runs if run.activations])

    def replaying(run: Any) -> Replaying:  # noqa: ANN401 - a row of RECORDED
        echoes = Echoes(executor.cipher)
        entries = [
            echoes.unsealed(ENTRY.validate_python(load_json(entry))) for entry in journals.get(run.id, ())
        ]
        old_program, setup = old_programs[run.version, run.pins].program, setup_of(run._asdict())
        result = Result(run.status, run.outcome, run.output)
        recorded = Recorded(old_program, run.inputs, setup, entries, result, echoes)
        return _with_secrets(recorded, program, echoes) if echoes.secrets else backtest(recorded, program)

    return await verdicts_of(executor, tenant_id, map(replaying, runs))


async def replay_batch(executor: Parts, test: BacktestRow) -> BacktestRow:
    """Returns the backtest as it is afterwards."""
    async with executor.database.session() as session:
        query = RECORDED.where(*candidates(test)).order_by(_RUNS.c.id.desc())
        wanted = min(_BATCH, test.total - test.replayed)
        runs = (await (await session.connection()).execute(query.limit(wanted))).all()
        program = (
            await executor.programs.of(session, test.tenant_id, test.tried, Pins.model_validate(test.pins))
        ).program
    is_last = len(runs) < wanted
    verdicts = await replay(executor, test.tenant_id, runs, program)
    if len(verdicts) < len(runs):
        runs, is_last = runs[: len(verdicts)], False
    differences = [
        difference(run, verdict, program)
        for run, verdict in zip(runs, verdicts, strict=True)
        if verdict.name != "unchanged"
    ]
    rules = await asyncio.to_thread(
        rule_shifts, test, program, (as_counted(run.fired) for run in runs), verdicts
    )
    changes = [each for each in differences if each.new_status]
    async with advancing(executor, test, verdicts, changes, is_last=is_last) as (
        transaction,
        locked,
        is_ours,
    ):
        if is_ours:
            locked.rules, locked.before_run = rules, runs[-1].id if runs else test.before_run
            await _store(transaction, test.id, differences)
    return locked


def _with_secrets(recorded: Recorded, program: Program, echoes: Echoes) -> Replaying:
    """The stored output is redacted, so the real one is computed again for the comparison."""
    if ending := recorded.played_back()[1]:
        recorded = replace(recorded, result=Result.of(ending))
    verdict = yield from backtest(recorded, program)
    if verdict.result and verdict.result.output:
        return replace(
            verdict, result=verdict.result._replace(output=echoes.redactor.outputs(verdict.result.output))
        )
    return verdict


async def _journals(session: Session, run_ids: Sequence[UUID]) -> dict[UUID, list[str]]:
    journals: dict[UUID, list[str]] = defaultdict(list)
    query = select(JournalRow.run_id, cast(JournalRow.entry, Text)).where(col(JournalRow.run_id).in_(run_ids))
    for run_id, entry in await session.exec(query.order_by(col(JournalRow.number))) if run_ids else ():
        journals[run_id].append(entry)
    return journals


def difference(run: Any, verdict: Verdict, program: Program) -> Difference:  # noqa: ANN401
    new_status, new_outcome, new_output = verdict.result or (None, None, None)
    return Difference(
        run_id=run.id,
        version=run.version,
        reference=run.reference,
        verdict=verdict.name,
        node_id=verdict.step and top_level(verdict.step, program),
        step=verdict.step and Place(**verdict.step._asdict()),
        old_status=run.status,
        old_outcome=run.outcome,
        old_output=run.output,
        new_status=new_status,
        new_outcome=new_outcome,
        new_output=new_output,
    )


async def _store(transaction: Session, backtest_id: UUID, differences: Sequence[Difference]) -> None:
    # A run may have been deleted or erased since it was read.
    listed = (
        select(RunRow.id)
        .filter_by(erased_at=None)
        .where(col(RunRow.id).in_([each.run_id for each in differences]))
    )
    kept = (
        set(await transaction.exec(listed.with_for_update(read=True, key_share=True))) if differences else ()
    )
    if rows := [
        {"backtest_id": backtest_id, "run_id": each.run_id, "shown": as_plain(each)}
        for each in differences
        if each.run_id in kept
    ]:
        await (await transaction.connection()).execute(insert(DifferenceRow), rows)
