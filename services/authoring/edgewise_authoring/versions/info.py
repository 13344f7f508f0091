"""Who made a version, when and why."""

from uuid import UUID

from sqlalchemy.orm import defer
from sqlmodel import select
from sqlmodel.sql.expression import SelectOfScalar

from edgewise.models.workflows import VersionInfo
from edgewise_authoring.tables import VersionRow
from edgewise_platform.database import Session

WITHOUT_CANVAS = defer(VersionRow.canvas, raiseload=True)  # type: ignore[arg-type]


def version_rows(tenant_id: UUID, workflow_id: str) -> SelectOfScalar[VersionRow]:
    return select(VersionRow).filter_by(tenant_id=tenant_id, workflow_id=workflow_id).options(WITHOUT_CANVAS)


def version_info(row: VersionRow) -> VersionInfo:
    return VersionInfo.model_validate(vars(row) | {"version_number": row.version})


async def read_version_info(session: Session, tenant_id: UUID, workflow_id: str, version: int) -> VersionInfo:
    return version_info(
        (await session.exec(version_rows(tenant_id, workflow_id).filter_by(version=version))).one()
    )
