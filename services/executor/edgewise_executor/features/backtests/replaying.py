"""A backtest goes on batch by batch. Each is stored with its place, so any executor can do the next."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

import structlog
from sqlalchemy import ColumnElement, Text, cast, delete, func, insert, update
from sqlmodel import col, select

from edgewise.models.backtests import Difference, Shift
from edgewise.models.common import Pins
from edgewise.models.runs import Place
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.backtest import Recorded, Replaying, Verdict, backtest
from edgewise_core.running.behaviour import Result
from edgewise_core.running.journal import ENTRY
from edgewise_core.running.program import Program, VersionRef
from edgewise_core.running.results import Effect, Failed, StepKey
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import as_plain, load_json
from edgewise_executor.engine.conversations import CONFLICT
from edgewise_executor.features.backtests.tables import BacktestRow, DifferenceRow
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.trials.routes import try_node
from edgewise_executor.secrets.sealing import Echoes
from edgewise_executor.store.firings import as_counted, rules_of
from edgewise_executor.store.runs import JournalRow, RunRow
from edgewise_executor.store.setups import setup_of
from edgewise_platform.database import Database, Session, is_outage
from edgewise_platform.dry_runs import as_trial, result_of
from edgewise_platform.ids import first_id_at
from edgewise_platform.web.callers import Caller

log = structlog.get_logger()

LEASE = timedelta(seconds=15)

_BATCH = 250
_IDLE_SECONDS = 2
_KEPT_FOR = timedelta(days=7)
_RUNS: Any = RunRow.__table__  # type: ignore[attr-defined]
_COLUMNS = (
    *(
        _RUNS.c[name]
        for name in ("id", "version", "reference", "inputs", "status", "outcome", "output", "fired")
    ),
    *(_RUNS.c[name] for name in ("activations", "started_by", "started_at", "setup")),
    cast(_RUNS.c.pins, Text).label("pins"),
)


def candidates(test: BacktestRow) -> list[ColumnElement[bool]]:
    """Picks the runs that are still to be replayed."""
    return [
        col(RunRow.tenant_id) == test.tenant_id,
        col(RunRow.workflow_id) == test.workflow_id,
        col(RunRow.id) < test.before_run,
        col(RunRow.status).in_(["succeeded", "failed"]),
        ~col(RunRow.is_dry),
        # Another run made these fail, which no replay of them can show.
        ~func.coalesce(cast(RunRow.error, Text), "").regexp_match(f'"code": ?"{CONFLICT}"'),
        *([col(RunRow.version) == test.of_version] if test.of_version else []),
    ]


async def replay_batch(executor: Parts, test: BacktestRow) -> BacktestRow:
    """Returns the backtest as it is afterwards."""
    async with executor.database.session() as session:
        query = (
            _RUNS.select().with_only_columns(*_COLUMNS).where(*candidates(test)).order_by(_RUNS.c.id.desc())
        )
        wanted = min(_BATCH, test.total - test.replayed)
        runs = (await (await session.connection()).execute(query.limit(wanted))).all()
        ref = VersionRef(test.workflow_id, test.version)
        program = (
            await executor.programs.of(session, test.tenant_id, ref, Pins.model_validate(test.pins))
        ).program
        old_programs = {
            (version, pins): await executor.programs.of(
                session, test.tenant_id, ref._replace(version=version), Pins.model_validate_json(pins)
            )
            for version, pins in {(run.version, run.pins) for run in runs}
        }
        journals = await _journals(session, [run.id for run in runs if run.activations])

    def replaying(run: Any) -> Replaying:  # noqa: ANN401 - a row of _COLUMNS
        echoes = Echoes(executor.cipher)
        entries = [
            echoes.unsealed(ENTRY.validate_python(load_json(entry))) for entry in journals.get(run.id, ())
        ]
        old_program, setup = old_programs[run.version, run.pins].program, setup_of(run._asdict())
        result = Result(run.status, run.outcome, run.output)
        recorded = Recorded(old_program, run.inputs, setup, entries, result, echoes)
        return _with_secrets(recorded, program, echoes) if echoes.secrets else backtest(recorded, program)

    is_last = len(runs) < wanted
    verdicts = await _verdicts(executor, test.tenant_id, map(replaying, runs))
    if len(verdicts) < len(runs):
        runs, is_last = runs[: len(verdicts)], False
    differences = [
        _difference(run, verdict, program)
        for run, verdict in zip(runs, verdicts, strict=True)
        if verdict.name != "unchanged"
    ]
    rules = await asyncio.to_thread(_rule_shifts, test, program, runs, verdicts)
    async with executor.database.transaction() as transaction:
        locked = await transaction.get_one(BacktestRow, test.id, with_for_update=True)
        if locked.before_run == test.before_run and locked.status == "running":  # else another was quicker
            _count(locked, verdicts, differences)
            locked.rules = rules
            locked.before_run, locked.leased_until = (
                runs[-1].id if runs else test.before_run,
                datetime.now(UTC) + LEASE,
            )
            if is_last or locked.replayed == locked.total:
                locked.status, locked.total = "finished", locked.replayed
            await _store(transaction, test.id, differences)
    return locked


async def _verdicts(executor: Parts, tenant_id: UUID, replays: Iterable[Replaying]) -> list[Verdict]:
    """Of the first runs, as many as fit the lease: code may take seconds for each."""
    caller = Caller(tenant_id=tenant_id, user="backtest", role="editor")
    begun = await asyncio.to_thread(lambda: [(replay, _resume(replay, None)) for replay in replays])
    verdicts: list[Verdict] = []
    deadline = time.monotonic() + LEASE.total_seconds() / 3
    for replay, first in begun:
        reached = first
        while isinstance(reached, Effect):
            result = result_of(await try_node(caller, as_trial(reached), executor))
            reached = await asyncio.to_thread(_resume, replay, result)
        verdicts.append(reached)
        if time.monotonic() > deadline:
            break
    return verdicts


def _resume(replay: Replaying, result: Finished | Failed | None) -> Effect | Verdict:
    try:
        return replay.send(result) if result else next(replay)
    except StopIteration as ended:
        verdict: Verdict = ended.value
        return verdict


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


def _top_level(key: StepKey, program: Program) -> str:
    node_id = key.calls[0] if key.calls else key.node_id
    return [node_id, *(program.flow.containers_around(node_id) if node_id in program.flow.nodes else ())][-1]


def _difference(run: Any, verdict: Verdict, program: Program) -> Difference:  # noqa: ANN401
    new_status, new_outcome, new_output = verdict.result or (None, None, None)
    return Difference(
        run_id=run.id,
        version=run.version,
        reference=run.reference,
        verdict=verdict.name,
        node_id=verdict.step and _top_level(verdict.step, program),
        step=verdict.step and Place(**verdict.step._asdict()),
        old_status=run.status,
        old_outcome=run.outcome,
        old_output=run.output,
        new_status=new_status,
        new_outcome=new_outcome,
        new_output=new_output,
    )


def _count(test: BacktestRow, verdicts: Sequence[Verdict], differences: Sequence[Difference]) -> None:
    for name, count in Counter(verdict.name for verdict in verdicts).items():
        setattr(test, name, getattr(test, name) + count)
    moves = ("old_status", "old_outcome", "new_status", "new_outcome")
    shifts = Counter({tuple(shift[name] for name in moves): shift["count"] for shift in test.shifts})
    shifts.update(tuple(getattr(each, name) for name in moves) for each in differences if each.new_status)
    test.shifts = [
        Shift(**dict(zip(moves, move, strict=True)), count=count).model_dump()
        for move, count in shifts.most_common()
    ]


def _rule_shifts(
    test: BacktestRow, program: Program, runs: Sequence[Any], verdicts: Sequence[Verdict]
) -> list[JsonObject]:
    """With these runs added."""
    old, new = (
        as_counted([each["calls"], each["node_id"], each["rule_id"], each[side]] for each in test.rules)
        for side in ("old_fired", "new_fired")
    )
    for run, verdict in zip(runs, verdicts, strict=True):
        if verdict.name != "undetermined":
            old.update(as_counted(run.fired))
            new.update(verdict.fired)
    keys = dict.fromkeys([*rules_of(program.flow), *old, *new])
    return [key._asdict() | {"old_fired": old[key], "new_fired": new[key]} for key in keys]


async def _store(transaction: Session, backtest_id: UUID, differences: Sequence[Difference]) -> None:
    # Retention may have taken a run since it was read.
    listed = select(RunRow.id).where(col(RunRow.id).in_([each.run_id for each in differences]))
    kept = (
        set(await transaction.exec(listed.with_for_update(read=True, key_share=True))) if differences else ()
    )
    if rows := [
        {"backtest_id": backtest_id, "run_id": each.run_id, "shown": as_plain(each)}
        for each in differences
        if each.run_id in kept
    ]:
        await (await transaction.connection()).execute(insert(DifferenceRow), rows)


async def release(database: Database, test: BacktestRow, **changes: object) -> None:
    async with database.session() as session:
        await session.exec(
            update(BacktestRow).filter_by(id=test.id).values(leased_until=datetime.now(UTC), **changes)
        )


async def continue_backtests(executor: Parts) -> None:
    """One batch of the backtest that has waited longest."""
    now, leased_until = datetime.now(UTC), col(BacktestRow.leased_until)
    free = select(BacktestRow.id).where(BacktestRow.status == "running", leased_until <= now)
    free = free.order_by(leased_until).limit(1).with_for_update(skip_locked=True)
    lease = update(BacktestRow).where(col(BacktestRow.id).in_(free)).values(leased_until=now + LEASE)
    async with executor.database.session() as session:
        test = (await session.exec(lease.returning(BacktestRow))).scalars().first()
    if test is None:
        await asyncio.sleep(_IDLE_SECONDS)
        return
    try:
        await release(executor.database, await replay_batch(executor, test))
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("backtest_failed", backtest_id=str(test.id))
        await release(executor.database, test, status="failed")


async def delete_old_backtests(database: Database) -> None:
    async with database.session() as session:
        await session.exec(
            delete(BacktestRow).where(col(BacktestRow.id) < first_id_at(datetime.now(UTC) - _KEPT_FOR))
        )
