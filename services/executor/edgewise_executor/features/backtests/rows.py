"""Tries the next rows of a data set."""

import asyncio
from collections.abc import Generator, Iterator
from typing import Any

from sqlalchemy import bindparam, update
from sqlmodel import col, select

from edgewise.formats.rows.columns import INPUT, placed
from edgewise.models.backtests import RowResult
from edgewise.models.common import Pins
from edgewise_core.language.scope import REVISION
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.backtest import Verdict
from edgewise_core.running.program import Program, VersionRef
from edgewise_core.running.rehearsal import CONTEXT as NO_RUN
from edgewise_core.running.results import Effect, Failed
from edgewise_core.running.row_trials import OUTCOME, RowTrials, RowVerdict, Supplied, Tried
from edgewise_core.running.setup import Setup
from edgewise_core.values import Json, as_text, equal
from edgewise_core.values.limits import Limits
from edgewise_core.values.paths import MISSING, follow
from edgewise_core.values.schemas import Checker
from edgewise_executor.features.backtests.batches import advancing, rule_shifts, top_level, verdicts_of
from edgewise_executor.features.backtests.data_sets import CONTEXT, EXPECT, NODES, STARTED_AT, Plan
from edgewise_executor.features.backtests.tables import BacktestRow, DataRow
from edgewise_executor.features.backtests.tally import Tally
from edgewise_executor.features.parts import Parts

_A_TIME = Checker(STARTED_AT)
_ROWS: Any = DataRow.__table__  # type: ignore[attr-defined]
_NOTE_RESULT = update(_ROWS).filter_by(backtest_id=bindparam("of"), number=bindparam("at"))


async def try_rows(executor: Parts, test: BacktestRow) -> BacktestRow:
    """Returns the backtest as it is afterwards."""
    plan, tally = Plan.model_validate(test.plan), Tally.model_validate(test.tally)
    async with executor.database.session() as session:
        query = select(DataRow.number, DataRow.cells).filter_by(backtest_id=test.id)
        query = query.where(DataRow.number > tally.after_row).order_by(col(DataRow.number))
        rows = (await session.exec(query.limit(plan.batch))).all()
        old, new = [
            (await executor.programs.of(session, test.tenant_id, ref, pins)).program
            for ref, pins in (
                (VersionRef(test.workflow_id, plan.compare_to), plan.pins),
                (test.tried, Pins.model_validate(test.pins)),
            )
        ]
    judge = _Judge(plan, old, new, executor.settings.limits_alone())
    judged = await verdicts_of(executor, test.tenant_id, (judge(*row) for row in rows))
    results = [result for result, _ in judged]
    await asyncio.to_thread(tally.add, [(row[1], result) for row, result in zip(rows, results, strict=False)])
    verdicts = [each.verdict for _, each in judged]
    rules = await asyncio.to_thread(rule_shifts, test, new, [each.old.fired for _, each in judged], verdicts)
    is_last = len(judged) == len(rows) < plan.batch
    changes = [each for each in results if each.verdict == "changed"]
    async with advancing(executor, test, verdicts, changes, is_last=is_last) as (
        transaction,
        locked,
        is_ours,
    ):
        if is_ours:
            locked.rules, locked.tally = rules, tally.model_dump()
        if is_ours and results:
            noted = [
                {"of": test.id, "at": each.row, "result": vars(each), "is_notable": _is_notable(each)}
                for each in results
            ]
            await (await transaction.connection()).execute(_NOTE_RESULT, noted)
    return locked


def _is_notable(result: RowResult) -> bool:
    return (
        result.verdict != "unchanged" or result.new_as_expected is False or result.new_status != "succeeded"
    )


class _Judge:
    def __init__(self, plan: Plan, old: Program, new: Program, limits: Limits) -> None:
        self._plan, self._new, self._limits = plan, new, limits
        self._trials = RowTrials(old, new)
        self._setup = self._starting(plan.started_at)

    def _starting(self, at: str) -> Setup:
        context = NO_RUN | {"user": "backtest", "started_at": at, "triggered_at": at}
        return Setup(context=context, limits=self._limits, revision=REVISION)

    def _places(self, root: str, cells: Json) -> Iterator[tuple[str, ...]]:
        return (path[1:] for name, path in self._plan.columns if path and path[0] == root and name in cells)

    def __call__(
        self, number: int, cells: Json
    ) -> Generator[Effect, Finished | Failed, tuple[RowResult, RowVerdict]]:
        roots = placed(self._plan.columns, cells)
        supplied = {
            node_id: Supplied(values, [at[1:] for at in self._places(NODES, cells) if at[0] == node_id])
            for node_id, values in roots.get(NODES, {}).items()
            if isinstance(values, dict)
        }
        at = roots.get(CONTEXT, {}).get("started_at")
        if at is not None and _A_TIME.violations(at):
            tried = Tried(reason="context.started_at should be a time, such as 2026-03-01T09:30:00Z.")
            judged = RowVerdict(Verdict("undetermined"), tried, tried)
        else:
            setup = self._starting(at) if at else self._setup
            judged = yield from self._trials.judge(roots.get(INPUT, {}), supplied, setup)
        verdict, old, new = judged
        expected = [(place, follow(roots[EXPECT], place)) for place in self._places(EXPECT, cells)]
        sides: dict[str, Json] = {}
        for side, tried in (("old", old), ("new", new)):
            status, outcome, output = tried.result or (None, None, None)
            sides |= {f"{side}_status": status, f"{side}_outcome": outcome, f"{side}_output": output}
            given = {OUTCOME: outcome, "output": output}
            is_met = status == "succeeded" and all(_meets(follow(given, at), value) for at, value in expected)
            sides[f"{side}_as_expected"] = is_met if expected and verdict.name != "undetermined" else None
        reason = old.reason if old.reason and (not new.reason or (new.result and not old.result)) else None
        return RowResult(
            row=number,
            verdict=verdict.name,
            node_id=verdict.step and top_level(verdict.step, self._new),
            reason=f"In version {self._plan.compare_to}: {reason}" if reason else new.reason,
            assumed=judged.assumed,
            **sides,
        ), judged


def _meets(given: Json, expected: Json) -> bool:
    """Where an output has no declared type, a cell such as 12 may be meant as text."""
    return given is not MISSING and (equal(given, expected) or given == as_text(expected))
