from uuid import UUID

from edgewise.models.common import Label
from edgewise.models.runs import Conversation
from edgewise_core.values.lines import line_id
from edgewise_core.values.sensitive import masked_fields
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.store.conversations import ConversationRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Runner, Viewer
from edgewise_platform.web.routing import router

routes = router("runs")

_PATH = "/workflows/{workflow_id}/conversations/{conversation_id}"


async def _find(
    session: Session, executor: Parts, tenant_id: UUID, workflow_id: str, branch: str | None, name: str
) -> ConversationRow:
    await executor.versions.head(session, tenant_id, workflow_id)
    workflow_id = line_id(workflow_id, branch)  # a deleted branch may still remember
    if row := await session.get(ConversationRow, (tenant_id, workflow_id, name)):
        return row
    raise NotFound("conversation_not_found", f"{workflow_id} remembers no conversation {name!r}.")


@routes.get(_PATH)
async def get_conversation(
    caller: Viewer,
    workflow_id: str,
    conversation_id: Label,
    executor: Executor,
    screen: Screened,
    branch: OnBranch = None,
) -> Conversation:
    """The state that its next run will start from."""
    async with executor.database.session() as session:
        found = Conversation.model_validate(
            await _find(session, executor, caller.tenant_id, workflow_id, branch, conversation_id)
        )
        marks = await executor.sensitivities.of_conversation(
            session, caller.tenant_id, line_id(workflow_id, branch), conversation_id
        )
    if screen.hides(marks):
        found.state = masked_fields(found.state, marks)
    return found


@routes.delete(_PATH, status_code=204)
async def forget_conversation(
    caller: Runner, workflow_id: str, conversation_id: Label, executor: Executor, branch: OnBranch = None
) -> None:
    async with executor.database.transaction() as transaction:
        await transaction.delete(
            await _find(transaction, executor, caller.tenant_id, workflow_id, branch, conversation_id)
        )
