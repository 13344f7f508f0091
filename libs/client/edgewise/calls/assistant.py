from collections.abc import AsyncIterator, Mapping
from uuid import UUID

import httpx
from httpx_sse import aconnect_sse
from pydantic_core import to_jsonable_python

from edgewise.errors import Refused, Unreachable
from edgewise.models.assistant import Chat, Draft, ToolDescription, ToolReply, Turn, TurnEvent
from edgewise.models.common import Page
from edgewise.models.workflows import Saved
from edgewise.transport import Transport, given, problem_in, route
from edgewise_core.values import Json, JsonObject

_CHATS = "/assistant/conversations"
_DRAFTS = "/assistant/drafts"


class AssistantCalls(Transport):
    def list_tools(self) -> AsyncIterator[ToolDescription]:
        return self.items(Page[ToolDescription], "/tools")

    async def use_tool(self, name: str, arguments: Mapping[str, Json]) -> JsonObject:
        return ToolReply.model_validate_json(
            (await self.send("POST", route("tools", name), arguments)).content
        ).root

    async def start_chat(self, *, title: str | None = None, workflow_id: str | None = None) -> Chat:
        return await self.call(Chat, "POST", _CHATS, given(title=title, workflow_id=workflow_id))

    def list_chats(self) -> AsyncIterator[Chat]:
        """Your own, newest first."""
        return self.items(Page[Chat], _CHATS)

    async def get_chat(self, chat_id: UUID | str) -> Chat:
        return await self.call(Chat, "GET", _CHATS + route(chat_id))

    async def delete_chat(self, chat_id: UUID | str) -> None:
        await self.send("DELETE", _CHATS + route(chat_id))

    def list_turns(self, chat_id: UUID | str) -> AsyncIterator[Turn]:
        """Oldest first."""
        return self.items(Page[Turn], _CHATS + route(chat_id, "turns"))

    async def send_message(
        self,
        chat_id: UUID | str,
        text: str,
        *,
        file_id: UUID | str | None = None,
        workflow_id: str | None = None,
        allow_runs: bool = False,
    ) -> AsyncIterator[TurnEvent]:
        """The events of the turn that this starts. If they break off, it goes on: see `list_turns`."""
        path, body = (
            _CHATS + route(chat_id, "messages"),
            to_jsonable_python(
                given(text=text, file_id=file_id, workflow_id=workflow_id, allow_runs=allow_runs or None)
            ),
        )
        try:
            async with aconnect_sse(self._http, "POST", path, json=body) as source:
                if not source.response.is_success:
                    await source.response.aread()
                    raise Refused(problem_in(source.response))
                async for sent in source.aiter_sse():
                    if sent.data:
                        yield TurnEvent.model_validate_json(sent.data, extra="allow")
                    if sent.event == "turn_finished":
                        return
        except httpx.TransportError as error:
            raise self._unreachable(error) from error
        raise Unreachable(f"The reply from {self.url} broke off.")

    async def cancel_turn(self, chat_id: UUID | str) -> Turn:
        return await self.call(Turn, "POST", _CHATS + route(chat_id, "cancel"))

    async def create_draft(self, file_id: UUID | str, *, notes: str | None = None) -> Draft:
        """Has a model read an uploaded picture or PDF of a flowchart."""
        return await self.call(Draft, "POST", _DRAFTS, given(file_id=file_id, notes=notes))

    def list_drafts(self) -> AsyncIterator[Draft]:
        """Your own, newest first."""
        return self.items(Page[Draft], _DRAFTS)

    async def get_draft(self, draft_id: UUID | str) -> Draft:
        return await self.call(Draft, "GET", _DRAFTS + route(draft_id))

    async def refine_draft(self, draft_id: UUID | str, feedback: str) -> Draft:
        return await self.call(Draft, "POST", _DRAFTS + route(draft_id, "feedback"), {"feedback": feedback})

    async def accept_draft(
        self,
        draft_id: UUID | str,
        *,
        name: str | None = None,
        workflow_id: str | None = None,
        base_version: int | None = None,
    ) -> Saved:
        body = given(name=name, workflow_id=workflow_id, base_version=base_version)
        return await self.call(Saved, "POST", _DRAFTS + route(draft_id, "accept"), body)

    async def delete_draft(self, draft_id: UUID | str) -> None:
        await self.send("DELETE", _DRAFTS + route(draft_id))
