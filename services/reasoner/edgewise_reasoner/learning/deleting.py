from sqlalchemy import delete

from edgewise_platform.deleting import Deleting, delete_rows
from edgewise_platform.web.callers import Caller
from edgewise_reasoner.parts import Parts
from edgewise_reasoner.tables import METADATA, ModelRow


async def _delete(parts: Parts, caller: Caller, workflow_id: str) -> None:
    """The next sweep learns from the tenant's other workflows again."""
    async with parts.database.transaction() as transaction:
        await delete_rows(transaction, METADATA, caller.tenant_id, workflow_id)
        await transaction.exec(delete(ModelRow).filter_by(tenant_id=caller.tenant_id))


DELETING = Deleting(_delete)
