from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Query
from sqlalchemy import func, select
from sqlmodel import col

from edgewise.models.backtests import Difference, Shift
from edgewise.models.rollouts import Rollout, RolloutReport, Side
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.features.rollouts.tables import RolloutDifferenceRow
from edgewise_executor.store.runs import PENDING, RunRow
from edgewise_platform.refusals import NotFound
from edgewise_platform.rollouts import find_rollout
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("history")

_KIND_OF_RUN = (
    *map(col, (RunRow.version, RunRow.status, RunRow.outcome, RunRow.verdict)),
    *map(col, (RolloutDifferenceRow.other_status, RolloutDifferenceRow.other_outcome)),
)
_MOVES = ("old_status", "old_outcome", "new_status", "new_outcome")


@routes.get("/workflows/{workflow_id}/rollout")
async def get_rollout(
    caller: Viewer,
    workflow_id: str,
    paging: Paging,
    executor: Executor,
    screen: Screened,
    number: Annotated[int | None, Query(ge=1, lt=2**31, description="By default, the latest")] = None,
) -> RolloutReport:
    """Compares the shadow or the canary with the live version. It can still be read once it has ended."""
    async with executor.database.session() as session:
        await executor.versions.head(session, caller.tenant_id, workflow_id)
        if not (rollout := await find_rollout(session, caller.tenant_id, workflow_id, number=number)):
            detail = (
                f"{workflow_id} has had no {'such ' * bool(number)}rollout. Publish with shadow or share."
            )
            raise NotFound("rollout_not_found", detail)
        its_runs = (
            col(RunRow.tenant_id) == caller.tenant_id,
            col(RunRow.workflow_id) == workflow_id,
            col(RunRow.rollout) == rollout.number,
        )
        counted = (
            select(*_KIND_OF_RUN, func.count().label("runs"))
            .select_from(RunRow)
            .outerjoin(RolloutDifferenceRow)
        )
        differing = select(col(RolloutDifferenceRow.shown)).join(RunRow).order_by(col(RunRow.id).desc())
        if after := paging.after(BY_ID):
            differing = differing.where(col(RunRow.id) < after)
        connection = await session.connection()
        totals = _totals(rollout, await connection.execute(counted.where(*its_runs).group_by(*_KIND_OF_RUN)))
        shown = await connection.scalars(differing.where(*its_runs).limit(paging.rows_to_fetch))
    page = paging.page([_live_first(each, rollout) for each in shown], lambda difference: difference.run_id)
    runs = await screen.differences(
        page.items,
        (VersionRef(workflow_id, rollout.version), rollout.pins),
        (VersionRef(workflow_id, rollout.live_version), rollout.live_pins),
    )
    return RolloutReport(**vars(rollout), **totals, runs=runs, next_cursor=page.next_cursor)


def _live_first(stored: JsonObject, rollout: Rollout) -> Difference:
    """As stored, `old` is what really happened."""
    if stored["version"] == rollout.version:
        for part in ("status", "outcome", "output"):
            stored[f"old_{part}"], stored[f"new_{part}"] = stored[f"new_{part}"], stored[f"old_{part}"]
        stored["old_status"] = stored["old_status"] or "undetermined"
    return Difference.model_validate(stored)


def _totals(rollout: Rollout, kinds: Iterable[Any]) -> JsonObject:
    live, candidate = Side(version=rollout.live_version), Side(version=rollout.version)
    verdicts: Counter[str | None] = Counter()
    shifts: Counter[tuple[str | None, ...]] = Counter()
    for kind in kinds:
        verdicts[kind.verdict] += kind.runs
        real, other = (kind.status, kind.outcome), (kind.other_status, kind.other_outcome)
        is_canary = kind.version == rollout.version
        _count(candidate if is_canary else live, *real, kind.runs)
        if kind.verdict == "changed":
            shifts[(*other, *real) if is_canary else (*real, *other)] += kind.runs
        if rollout.shadow and kind.verdict in ("changed", "unchanged"):
            _count(candidate, *(other if kind.verdict == "changed" else real), kind.runs)
    compared = {name: verdicts[name] for name in ("unchanged", "changed", "undetermined")}
    return compared | {
        "compared": sum(compared.values()),
        "pending": verdicts[PENDING],
        "live": live,
        "candidate": candidate,
        "shifts": [
            Shift(**dict(zip(_MOVES, move, strict=True)), count=n) for move, n in shifts.most_common()
        ],
    }


def _count(side: Side, status: str, outcome: str | None, runs: int) -> None:
    side.runs += runs
    if outcome is not None:
        side.outcomes[outcome] = side.outcomes.get(outcome, 0) + runs
    elif status in ("failed", "refused"):
        side.failures += runs
