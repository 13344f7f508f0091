"""Runs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "backtests",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("pins", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("of_version", sa.Integer(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("unchanged", sa.Integer(), nullable=False),
        sa.Column("changed", sa.Integer(), nullable=False),
        sa.Column("undetermined", sa.Integer(), nullable=False),
        sa.Column("shifts", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("before_run", sa.Uuid(), nullable=False),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("backtests_pkey")),
        schema="executor",
    )
    op.create_index(
        "backtests_under_way",
        "backtests",
        ["leased_until"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("status = 'running'"),
    )
    op.create_table(
        "conversations",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("state", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint(
            "tenant_id", "workflow_id", "conversation_id", name=op.f("conversations_pkey")
        ),
        schema="executor",
    )
    op.create_index(
        op.f("conversations_by_updated_at"), "conversations", ["updated_at"], unique=False, schema="executor"
    )
    op.create_table(
        "effect_costs",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("node_type", sa.Text(), nullable=False),
        sa.Column("samples", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("tokens", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "node_type", name=op.f("effect_costs_pkey")),
        schema="executor",
    )
    op.create_table(
        "files",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("file_id", sa.Uuid(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=True),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "file_id", name=op.f("files_pkey")),
        sa.UniqueConstraint("tenant_id", "key", name=op.f("files_tenant_id_key_key")),
        schema="executor",
    )
    op.create_index(
        "files_by_run",
        "files",
        ["tenant_id", "run_id"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("run_id IS NOT NULL"),
    )
    op.create_table(
        "heartbeats",
        sa.Column("executor_id", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("executor_id", name=op.f("heartbeats_pkey")),
        schema="executor",
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("key_digest", sa.LargeBinary(), nullable=False),
        sa.Column("request_digest", sa.LargeBinary(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "key_digest", name=op.f("idempotency_keys_pkey")),
        schema="executor",
    )
    op.create_index(
        "idempotency_keys_by_age", "idempotency_keys", ["created_at"], unique=False, schema="executor"
    )
    op.create_table(
        "model_usage",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("total_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cached_tokens", sa.BigInteger(), nullable=False),
        sa.Column("reasoning_tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "day", "model", "is_shared", name=op.f("model_usage_pkey")),
        schema="executor",
    )
    op.create_table(
        "models",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("base_url", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("sealed_key", sa.LargeBinary(), nullable=True),
        sa.Column("protocol", sa.Text(), nullable=False),
        sa.Column("timeout_seconds", sa.Float(), nullable=False),
        sa.Column("max_retries", sa.Integer(), nullable=False),
        sa.Column("updated_by", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "name", name=op.f("models_pkey")),
        schema="executor",
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("pins", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("reference", sa.Text(), nullable=True),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Uuid(), nullable=True),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("inputs", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("setup", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("is_dry", sa.Boolean(), nullable=False),
        sa.Column("callback_url", sa.Text(), nullable=True),
        sa.Column("retry_of", sa.Uuid(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("output", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("error", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("path", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("usage", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("legs", sa.Integer(), nullable=False),
        sa.Column("has_leg", sa.Boolean(), nullable=False),
        sa.Column("wake_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("runs_pkey")),
        schema="executor",
    )
    op.create_index(
        "runs_asleep",
        "runs",
        ["wake_at"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("wake_at IS NOT NULL"),
    )
    op.create_index(
        "runs_by_origin",
        "runs",
        ["retry_of"],
        unique=True,
        schema="executor",
        postgresql_where=sa.text("retry_of IS NOT NULL"),
    )
    op.create_index(
        "runs_by_reference",
        "runs",
        ["tenant_id", "reference"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("reference IS NOT NULL"),
    )
    op.create_index(
        "runs_by_workflow", "runs", ["tenant_id", "workflow_id", "id"], unique=False, schema="executor"
    )
    op.create_index(
        "runs_under_way", "runs", ["id"], unique=False, schema="executor", postgresql_where=sa.text("has_leg")
    )
    op.create_table(
        "secrets",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("updated_by", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "name", name=op.f("secrets_pkey")),
        schema="executor",
    )
    op.create_table(
        "signing_keys",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", name=op.f("signing_keys_pkey")),
        schema="executor",
    )
    op.create_table(
        "triggers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=True),
        sa.Column("time_zone", sa.Text(), nullable=True),
        sa.Column("token_digest", sa.LargeBinary(), nullable=True),
        sa.Column("inputs", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("wait", sa.Boolean(), nullable=False),
        sa.Column("callback_url", sa.Text(), nullable=True),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("next_run_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("triggers_pkey")),
        sa.UniqueConstraint("token_digest", name=op.f("triggers_token_digest_key")),
        schema="executor",
    )
    op.create_index(
        "triggers_by_workflow",
        "triggers",
        ["tenant_id", "workflow_id", "id"],
        unique=False,
        schema="executor",
    )
    op.create_index(
        "triggers_due",
        "triggers",
        ["next_run_at"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("next_run_at IS NOT NULL"),
    )
    op.create_table(
        "backtest_differences",
        sa.Column("backtest_id", sa.Uuid(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=False),
        sa.Column("shown", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["backtest_id"],
            ["executor.backtests.id"],
            name=op.f("backtest_differences_backtests_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["executor.runs.id"], name=op.f("backtest_differences_runs_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("backtest_id", "run_id", name=op.f("backtest_differences_pkey")),
        schema="executor",
    )
    op.create_index(
        op.f("backtest_differences_by_run_id"),
        "backtest_differences",
        ["run_id"],
        unique=False,
        schema="executor",
    )
    op.create_table(
        "callbacks",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("delivered_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["executor.runs.id"], name=op.f("callbacks_runs_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("callbacks_pkey")),
        schema="executor",
    )
    op.create_index("callbacks_by_run", "callbacks", ["run_id", "id"], unique=False, schema="executor")
    op.create_index(
        "callbacks_due",
        "callbacks",
        ["next_attempt_at"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("next_attempt_at IS NOT NULL"),
    )
    op.create_table(
        "checkouts",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=False),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["executor.runs.id"], name=op.f("checkouts_runs_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tenant_id", "name", name=op.f("checkouts_pkey")),
        schema="executor",
    )
    op.create_index(op.f("checkouts_by_run_id"), "checkouts", ["run_id"], unique=False, schema="executor")
    op.create_table(
        "journal",
        sa.Column("run_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("entry", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["executor.runs.id"], name=op.f("journal_runs_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "number", name=op.f("journal_pkey")),
        schema="executor",
    )
    op.create_table(
        "waits",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("run_id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("approvers", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("deadline", sa.DateTime(timezone=True), nullable=True),
        sa.Column("shown", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("closed_as", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run_id"], ["executor.runs.id"], name=op.f("waits_runs_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("waits_pkey")),
        schema="executor",
    )
    op.create_index(
        "open_waits",
        "waits",
        ["tenant_id", "id"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("closed_as IS NULL"),
    )
    op.create_index(
        "waits_by_deadline",
        "waits",
        ["deadline"],
        unique=False,
        schema="executor",
        postgresql_where=sa.text("closed_as IS NULL AND deadline IS NOT NULL"),
    )
    op.create_index("waits_by_run", "waits", ["run_id", "id"], unique=False, schema="executor")
