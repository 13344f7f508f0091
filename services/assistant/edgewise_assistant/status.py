from edgewise.models.assistant import AssistantStatus
from edgewise_assistant.parts import Assistant
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("assistant")


@routes.get("/assistant/status")
async def get_assistant_status(caller: Viewer, assistant: Assistant) -> AssistantStatus:
    """Whether conversations and drafts have a model. The model itself is not asked."""
    return AssistantStatus(model=await assistant.models.chat_model(caller.tenant_id))
