"""A run's row names the executor that drives it, and DBOS keeps the timers."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

# A timer that fires early sets itself again, and a run that is woken early is suspended again.
_SET_TIMERS = """
    SELECT dbos.enqueue_workflow(
        workflow_name => 'timer', queue_name => 'timers', application_name => 'edgewise', app_version => '1',
        delay_until_epoch_ms => (1000 * extract(epoch FROM least(at, now() + interval '1 day')))::bigint,
        positional_args => ARRAY[timer]
    )
    FROM (
        SELECT deadline, json_build_object('tenant_id', tenant_id, 'run_id', run_id, 'wait_id', id)
        FROM executor.waits WHERE closed_as IS NULL AND deadline IS NOT NULL
        UNION ALL
        SELECT wake_at, json_build_object('tenant_id', tenant_id, 'run_id', id, 'after_activation', legs)
        FROM executor.runs WHERE wake_at IS NOT NULL
    ) AS timers (at, timer)
"""


def upgrade() -> None:
    if op.get_bind().scalar(sa.text("SELECT to_regnamespace('dbos') IS NOT NULL")):
        op.execute(_SET_TIMERS)
    op.drop_index("waits_by_deadline", "waits", schema="executor")
    op.drop_index("runs_under_way", "runs", schema="executor")
    op.drop_column("runs", "wake_at", schema="executor")
    op.alter_column("runs", "legs", new_column_name="activations", schema="executor")
    op.alter_column("runs", "has_leg", new_column_name="is_active", schema="executor")
    op.add_column("runs", sa.Column("executor_id", sa.Text()), schema="executor")
    for name, table, columns, where in (
        ("runs_active", "runs", ["tenant_id", "id"], "is_active"),
        ("runs_driven", "runs", ["tenant_id", "executor_id"], "executor_id IS NOT NULL"),
        ("open_waits_by_run", "waits", ["run_id"], "closed_as IS NULL"),
    ):
        op.create_index(name, table, columns, schema="executor", postgresql_where=sa.text(where))
