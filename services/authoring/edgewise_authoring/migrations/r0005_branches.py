"""Branches, change requests, and the policy that demands an approval."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _create(name: str, parent: str, *columns: sa.Column[Any]) -> None:
    own, theirs = ["tenant_id", "workflow_id"], ["tenant_id", "workflow_id"]
    if parent == "change_requests":
        own, theirs = [*own, "request"], [*theirs, "number"]
    op.create_table(
        name,
        sa.Column("tenant_id", sa.Uuid(), primary_key=True),
        sa.Column("workflow_id", sa.Text(), primary_key=True),
        *columns,
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(own, [f"authoring.{parent}.{column}" for column in theirs]),
        schema="authoring",
    )


def upgrade() -> None:
    op.add_column(
        "workflows",
        sa.Column("require_approval", sa.Boolean(), nullable=False, server_default=sa.false()),
        schema="authoring",
    )
    _create(
        "branches",
        "workflows",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("main_version", sa.Integer(), nullable=False),
        sa.Column("clean_version", sa.Integer(), nullable=False),
        sa.Column("merged_version", sa.Integer()),
        sa.Column("merged_as", sa.Integer()),
    )
    _create(
        "change_requests",
        "workflows",
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("branch", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("branch_version", sa.Integer()),
        sa.Column("version", sa.Integer()),
        sa.Column("pins", sa.JSON(none_as_null=True)),
        sa.Column("replaced", sa.Integer()),
        sa.Column("evidence", sa.JSON(none_as_null=True)),
    )
    _create(
        "comments",
        "change_requests",
        sa.Column("request", sa.Integer(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("pointer", sa.Text()),
        sa.Column("revision", sa.Text(), nullable=False),
    )
    _create(
        "approvals",
        "change_requests",
        sa.Column("request", sa.Integer(), primary_key=True),
        sa.Column("user_id", sa.Uuid(), primary_key=True),
        sa.Column("revision", sa.Text(), primary_key=True),
    )
