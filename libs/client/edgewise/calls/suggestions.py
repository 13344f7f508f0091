from edgewise.calls.arguments import CanvasLike, fields_of
from edgewise.models.reasoning import Reasoning
from edgewise.transport import Transport, given


class SuggestionCalls(Transport):
    async def reason(
        self, canvas: CanvasLike, *, node_id: str | None = None, suggest: bool = True
    ) -> Reasoning:
        body = fields_of(canvas) | given(node_id=node_id, suggest=suggest)
        return await self.call(Reasoning, "POST", "/reason", body)
