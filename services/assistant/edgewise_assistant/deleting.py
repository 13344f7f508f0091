from edgewise_assistant.parts import Parts
from edgewise_assistant.tables import METADATA
from edgewise_platform.deleting import Deleting, delete_rows
from edgewise_platform.web.callers import Caller


async def _delete(parts: Parts, caller: Caller, workflow_id: str) -> None:
    async with parts.database.transaction() as transaction:
        await delete_rows(transaction, METADATA, caller.tenant_id, workflow_id)


DELETING = Deleting(_delete)
