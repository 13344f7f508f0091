"""What ran and what starts runs, read from the executor's schema."""

from sqlalchemy import JSON, Boolean, DateTime, Integer, Text, Uuid, column, select, table

from edgewise_platform.versions import is_main_line

ALL_RUNS = table(
    "runs",
    column("id", Uuid),
    column("tenant_id", Uuid),
    column("workflow_id", Text),
    column("version", Integer),
    column("status", Text),
    column("outcome", Text),
    column("is_dry", Boolean),
    column("started_by", Text),
    column("started_at", DateTime(timezone=True)),
    column("finished_at", DateTime(timezone=True)),
    column("erased_at", DateTime(timezone=True)),
    column("error", JSON),
    column("path", JSON),
    column("usage", JSON),
    schema="executor",
)
RUNS = select(ALL_RUNS).where(is_main_line(ALL_RUNS.c.workflow_id)).subquery("runs")
"""Without those on branches."""
JOURNAL = table("journal", column("run_id", Uuid), column("entry", JSON), schema="executor")
TRIGGERS = table(
    "triggers",
    column("tenant_id", Uuid),
    column("workflow_id", Text),
    column("kind", Text),
    column("created_at", DateTime(timezone=True)),
    schema="executor",
)
