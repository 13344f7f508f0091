"""Which workflows keep failing, read from the executor's schema."""

from sqlalchemy import Boolean, ColumnElement, Integer, Text, Uuid, and_, column, func, select, table, true
from sqlalchemy.dialects.postgresql import array

from edgewise_platform.versions import WORKFLOWS

_FAILURES_IN_A_ROW = 3

_RUNS = table(
    "runs",
    column("id", Uuid),
    column("tenant_id", Uuid),
    column("workflow_id", Text),
    column("version", Integer),
    column("status", Text),
    column("is_dry", Boolean),
    schema="executor",
)

# The conditions are selected, not filtered by, so that only a workflow's last few runs are ever read.
_LAST_RUNS_FAILED = (
    select(and_(_RUNS.c.status == "failed", _RUNS.c.version == WORKFLOWS.c.version, ~_RUNS.c.is_dry))
    .where(_RUNS.c.tenant_id == WORKFLOWS.c.tenant_id, _RUNS.c.workflow_id == WORKFLOWS.c.workflow_id)
    .order_by(_RUNS.c.id.desc())
    .limit(_FAILURES_IN_A_ROW)
    .correlate(WORKFLOWS)
    .scalar_subquery()
)

KEEPS_FAILING: ColumnElement[bool] = func.array(_LAST_RUNS_FAILED) == array([true()] * _FAILURES_IN_A_ROW)
"""Of a row of `WORKFLOWS`: its last runs were all real runs of its latest version, and failed."""
