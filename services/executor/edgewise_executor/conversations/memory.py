from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert

from edgewise_core.running.program import Program
from edgewise_core.values import JsonObject
from edgewise_executor.conversations.tables import ConversationRow
from edgewise_platform.database import Session


async def recall(
    session: Session, tenant_id: UUID, program: Program, conversation_id: str | None
) -> JsonObject:
    """A value that this version's schema does not allow is passed over."""
    if not conversation_id or not program.conversation_fields:
        return {}
    row = await session.get(ConversationRow, (tenant_id, program.ref.workflow_id, conversation_id))
    return {
        name: value
        for name, value in (row.state if row else {}).items()
        if name in program.conversation_fields and not program.state_checker.field_violations({name: value})
    }


async def remember(transaction: Session, run: JsonObject, state: JsonObject) -> None:
    """`run` has the columns of one that has succeeded."""
    conversation_id = run["setup"]["context"]["conversation_id"]
    if state and conversation_id and not run["is_dry"]:
        key = {
            "tenant_id": run["tenant_id"],
            "workflow_id": run["workflow_id"],
            "conversation_id": conversation_id,
        }
        kept = {"state": state, "updated_at": datetime.now(UTC)}
        row = insert(ConversationRow).values(key | kept)
        await transaction.exec(row.on_conflict_do_update(index_elements=list(key), set_=kept))
