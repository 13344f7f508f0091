from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from operator import attrgetter

from edgewise.models.common import FieldError
from edgewise.models.usage import DaySpending, ModelSpending, SourceSpending, Spending, UsageReport
from edgewise_core.values import JsonObject
from edgewise_executor.features.parts import Executor
from edgewise_platform.model_usage import counts_between
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("models")

_USUAL_PERIOD = timedelta(days=29)


@routes.get("/usage")
async def report_usage(
    caller: Viewer, executor: Executor, since: date | None = None, until: date | None = None
) -> UsageReport:
    """The tokens that the tenant's runs and its assistant used: by default, in the last 30 days."""
    until = until or datetime.now(UTC).date()
    since = since or max(until, date.min + _USUAL_PERIOD) - _USUAL_PERIOD
    if since > until:
        raise Invalid.fields("invalid_request", [FieldError(parameter="since", detail=f"Is after {until}")])
    rows = await counts_between(executor.database, caller.tenant_id, since, until)
    return UsageReport(
        since=since,
        until=until,
        total=Spending(**_sums(rows)),
        by_model=[ModelSpending(**group) for group in _grouped(rows, "model", "is_shared")],
        by_source=[SourceSpending(**group) for group in _grouped(rows, "source")],
        by_day=[DaySpending(**group) for group in _grouped(rows, "day")],
    )


def _sums(rows: Sequence[object]) -> JsonObject:
    return {name: sum(getattr(row, name) for row in rows) for name in Spending.model_fields}


def _grouped(rows: Sequence[object], *fields: str) -> list[JsonObject]:
    key = attrgetter(*fields)
    groups = (list(group) for _, group in groupby(sorted(rows, key=key), key))
    return [{name: getattr(group[0], name) for name in fields} | _sums(group) for group in groups]
