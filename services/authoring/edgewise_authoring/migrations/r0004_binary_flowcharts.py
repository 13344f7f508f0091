"""Flowcharts that were imported from LEMON keep their results, which depend on binary arithmetic."""

from alembic import op

revision = "0004"
down_revision = "0003"

# The field is added to the text, as jsonb would reorder keys and respell numbers.
MARK_AS_BINARY = """
    UPDATE authoring.versions
    SET canvas = (left(rtrim(canvas::text), -1) || ',"numbers":"binary"}')::json
    WHERE (tenant_id, workflow_id) IN (
        SELECT tenant_id, workflow_id FROM authoring.versions
        WHERE change_type = 'import' AND change_reason = 'Imported from a file in the lemon format'
    )
"""


def upgrade() -> None:
    op.execute(MARK_AS_BINARY)
