"""A backtest goes on batch by batch. Each is stored with its place, so any executor can do the next."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Generator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeAlias, TypeVar
from uuid import UUID

from edgewise.models.backtests import Move, Shift
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.backtest import Verdict
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Failed, RuleKey, StepKey
from edgewise_core.values import JsonObject
from edgewise_core.values.yielding import give_way
from edgewise_executor.features.backtests.tables import BacktestRow
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.trials.routes import try_node
from edgewise_executor.store.firings import as_counted, rules_of
from edgewise_platform.database import Session
from edgewise_platform.dry_runs import as_trial, result_of
from edgewise_platform.refusals import NotFound
from edgewise_platform.slicing import in_slices
from edgewise_platform.web.callers import Caller

_Found = TypeVar("_Found")
_Judging: TypeAlias = Generator[Effect, Finished | Failed, _Found]

LEASE = timedelta(seconds=15)


def no_such_backtest(backtest_id: object) -> NotFound:
    return NotFound("backtest_not_found", f"There is no backtest {str(backtest_id)[:80]!r}.")


async def verdicts_of(executor: Parts, tenant_id: UUID, cases: Iterable[_Judging[_Found]]) -> list[_Found]:
    """Of the first cases, as many as fit the lease: code may take seconds for each."""
    caller = Caller(tenant_id=tenant_id, user="backtest", role="editor")
    found: list[_Found] = []
    deadline, waiting = time.monotonic() + LEASE.total_seconds() / 3, iter(cases)

    def go_on(
        case: _Judging[_Found] | None, result: Finished | Failed | None
    ) -> tuple[_Judging[_Found], Effect] | None:
        """Up to the next code that has to be run."""
        while case := case or next(waiting, None):
            try:
                return case, case.send(result) if result else next(case)
            except StopIteration as ended:
                found.append(ended.value)
            if time.monotonic() > deadline:
                break
            case = result = None
            give_way()
        return None

    stopped = await in_slices(partial(go_on, None, None))
    while stopped:
        result = result_of(await try_node(caller, as_trial(stopped[1]), executor))
        stopped = await in_slices(partial(go_on, stopped[0], result))
    return found


def top_level(key: StepKey, program: Program) -> str:
    node_id = key.calls[0] if key.calls else key.node_id
    return [node_id, *(program.flow.containers_around(node_id) if node_id in program.flow.nodes else ())][-1]


def rule_shifts(
    test: BacktestRow, program: Program, before: Iterable[Mapping[RuleKey, int]], verdicts: Sequence[Verdict]
) -> list[JsonObject]:
    """With these cases added. `before` has the rules that fired in each."""
    old, new = (
        as_counted([each["calls"], each["node_id"], each["rule_id"], each[side]] for each in test.rules)
        for side in ("old_fired", "new_fired")
    )
    for fired, verdict in zip(before, verdicts, strict=True):
        if verdict.name != "undetermined":
            old.update(fired)
            new.update(verdict.fired)
    keys = dict.fromkeys([*rules_of(program.flow), *old, *new])
    return [key._asdict() | {"old_fired": old[key], "new_fired": new[key]} for key in keys]


@asynccontextmanager
async def advancing(
    executor: Parts, test: BacktestRow, verdicts: Sequence[Verdict], changes: Sequence[Move], *, is_last: bool
) -> AsyncIterator[tuple[Session, BacktestRow, bool]]:
    """Counts a batch, unless another executor was quicker. Gives the locked backtest, and whether it did."""
    async with executor.database.transaction() as transaction:
        if not (locked := await transaction.get(BacktestRow, test.id, with_for_update=True)):
            raise no_such_backtest(test.id)
        if is_ours := locked.replayed == test.replayed and locked.status == "running":
            _count(locked, verdicts, changes)
            locked.leased_until = datetime.now(UTC) + LEASE
            if is_last or locked.replayed == locked.total:
                locked.status, locked.total = "finished", locked.replayed
        yield transaction, locked, is_ours


def _count(test: BacktestRow, verdicts: Sequence[Verdict], changes: Sequence[Move]) -> None:
    for name, count in Counter(verdict.name for verdict in verdicts).items():
        setattr(test, name, getattr(test, name) + count)
    moves = tuple(Move.model_fields)
    shifts = Counter({tuple(shift[name] for name in moves): shift["count"] for shift in test.shifts})
    shifts.update(tuple(getattr(each, name) for name in moves) for each in changes)
    test.shifts = [
        Shift(**dict(zip(moves, move, strict=True)), count=count).model_dump()
        for move, count in shifts.most_common()
    ]
