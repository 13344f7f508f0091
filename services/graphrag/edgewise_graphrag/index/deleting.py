from edgewise_graphrag.index.writing import remove_workflow
from edgewise_graphrag.parts import Parts
from edgewise_platform.deleting import Deleting
from edgewise_platform.web.callers import Caller


async def _delete(parts: Parts, caller: Caller, workflow_id: str) -> None:
    async with parts.database.transaction() as transaction:
        await remove_workflow(transaction, caller.tenant_id, workflow_id)


DELETING = Deleting(_delete)
