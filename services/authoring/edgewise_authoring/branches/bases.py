"""What a branch and the main line last had in common."""

from uuid import UUID

from edgewise_authoring.tables import BranchRow
from edgewise_core.running.program import VersionRef
from edgewise_core.values.lines import line_id, split_line
from edgewise_platform.database import Session
from edgewise_platform.versions import no_such_branch


async def branch_row(session: Session, tenant_id: UUID, line: str) -> BranchRow:
    if row := await session.get(BranchRow, (tenant_id, *split_line(line))):
        return row
    raise no_such_branch(line)


def merge_base(row: BranchRow) -> VersionRef:
    """What was last merged, in either direction."""
    if row.merged_version and row.merged_as and row.merged_as > row.main_version:
        return VersionRef(line_id(row.workflow_id, row.name), row.merged_version)
    return VersionRef(row.workflow_id, row.main_version)
