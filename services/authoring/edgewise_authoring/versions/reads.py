"""What each editor has read, which tells a deliberate change from one made on a stale copy."""

from typing import Annotated

from fastapi import Header
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from edgewise_authoring.tables import ReadRow
from edgewise_core.values import JsonObject
from edgewise_platform.database import Session
from edgewise_platform.web.callers import Caller

Unseen = Annotated[
    bool,
    Header(
        alias="Edgewise-Unseen",
        description="The version that this request reads, or names as its base, does not count as read",
    ),
]


def _key(caller: Caller, workflow_id: str) -> JsonObject:
    reader_id = caller.user_id or caller.key_id
    return {"tenant_id": caller.tenant_id, "workflow_id": workflow_id, "reader_id": reader_id}


async def last_read(session: Session, caller: Caller, workflow_id: str) -> int:
    """0 if they have read none."""
    return (await session.exec(select(ReadRow.version).filter_by(**_key(caller, workflow_id)))).first() or 0


async def note_read(session: Session, caller: Caller, workflow_id: str, version: int) -> None:
    key = _key(caller, workflow_id)
    if (
        key["reader_id"]
        and caller.has_role("editor")
        and await last_read(session, caller, workflow_id) < version
    ):
        await session.exec(
            insert(ReadRow)
            .values(**key, version=version)
            .on_conflict_do_update(
                index_elements=list(key), set_={"version": version}, where=col(ReadRow.version) < version
            )
        )
