import asyncio
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlmodel import col, select

from edgewise.models.assistant import Chat, ChatRequest, MessageRequest, Turn, TurnEvent
from edgewise.models.common import Page
from edgewise.models.usage import Usage
from edgewise_assistant.chat.store import ask_to_stop, begin_turn, last_turns, own_chat, turn_in
from edgewise_assistant.chat.turns import WATCH_SECONDS
from edgewise_assistant.owners import OwnAttempt, owner_of
from edgewise_assistant.parts import Assistant, CallersClient
from edgewise_assistant.tables import ChatRow, TurnRow
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import BY_ID, BY_NUMBER, HistoryPaging, Paging
from edgewise_platform.web.routing import router

routes = router("assistant")

_CANCEL_SECONDS = 30


@routes.post("/assistant/conversations", status_code=201)
async def start_chat(
    caller: Viewer, attempt: OwnAttempt, body: ChatRequest, assistant: Assistant, client: CallersClient
) -> Chat:
    if body.workflow_id:
        await client.get_workflow(body.workflow_id, unseen=True)
    row = ChatRow(
        id=new_id(),
        tenant_id=caller.tenant_id,
        owner=owner_of(caller),
        created_at=datetime.now(UTC),
        usage=Usage().model_dump(),
        **body.model_dump(),
    )
    async with assistant.database.transaction() as transaction:
        transaction.add(row)
        if attempt:
            await attempt.record(transaction, Chat.model_validate(row))
    return Chat.model_validate(row)


@routes.get("/assistant/conversations")
async def list_chats(caller: Viewer, paging: Paging, assistant: Assistant) -> Page[Chat]:
    """Your own, newest first."""
    query = select(ChatRow).filter_by(tenant_id=caller.tenant_id, owner=owner_of(caller))
    if after := paging.after(BY_ID):
        query = query.where(ChatRow.id < after)
    async with assistant.database.session() as session:
        rows = await session.exec(query.order_by(col(ChatRow.id).desc()).limit(paging.rows_to_fetch))
    return paging.page([Chat.model_validate(row) for row in rows], lambda chat: chat.id)


@routes.get("/assistant/conversations/{chat_id}")
async def get_chat(caller: Viewer, chat_id: UUID, assistant: Assistant) -> Chat:
    async with assistant.database.session() as session:
        return Chat.model_validate(await own_chat(session, caller, chat_id))


@routes.delete("/assistant/conversations/{chat_id}", status_code=204)
async def delete_chat(caller: Viewer, chat_id: UUID, assistant: Assistant) -> None:
    """A running turn stops. The versions that it made stay."""
    async with assistant.database.transaction() as transaction:
        await transaction.delete(await own_chat(transaction, caller, chat_id, lock=True))


@routes.get("/assistant/conversations/{chat_id}/turns")
async def list_turns(
    caller: Viewer, chat_id: UUID, paging: HistoryPaging, assistant: Assistant
) -> Page[Turn]:
    """Oldest first. A running turn shows what it has said and done so far."""
    query = (
        select(TurnRow)
        .filter_by(conversation_id=chat_id)
        .where(TurnRow.number > (paging.after(BY_NUMBER) or 0))
    )
    async with assistant.database.session() as session:
        await own_chat(session, caller, chat_id)
        rows = await session.exec(query.order_by(col(TurnRow.number)).limit(paging.rows_to_fetch))
    return paging.page([turn_in(row) for row in rows], lambda turn: turn.number)


async def _started_turn(
    caller: Viewer, chat_id: UUID, body: MessageRequest, request: Request, assistant: Assistant
) -> AsyncIterator[TurnEvent]:
    """Runs before the reply begins, so that it can still be a refusal."""
    model = await assistant.models.for_chat(caller.tenant_id)
    if body.workflow_id:
        async with assistant.client_for(request) as client:
            await client.get_workflow(body.workflow_id, unseen=True)
    begun = await begin_turn(assistant.database, caller, chat_id, body)
    return assistant.turns.start(assistant.client_for(request), model, *begun, allow_runs=body.allow_runs)


@routes.post(
    "/assistant/conversations/{chat_id}/messages",
    response_class=EventSourceResponse,
    responses={200: {"model": TurnEvent}},
)
async def send_message(
    events: Annotated[AsyncIterator[TurnEvent], Depends(_started_turn)],
) -> AsyncIterator[ServerSentEvent]:
    """Starts a turn and streams its events. If you hang up, the turn goes on.

    They are `turn_started`, `text`, `progress`, `tool`, `canvas`, and last `turn_finished`.
    """
    async for event in events:
        yield ServerSentEvent(event=event.type, data=event)


@routes.post("/assistant/conversations/{chat_id}/cancel")
async def cancel_turn(caller: Viewer, chat_id: UUID, assistant: Assistant) -> Turn:
    """Replies with the last turn once it has stopped, or after 30 seconds. What it said and did is kept."""
    async with assistant.database.session() as session:
        await own_chat(session, caller, chat_id)
        await ask_to_stop(session, chat_id)
    deadline = time.monotonic() + _CANCEL_SECONDS
    while True:
        async with assistant.database.session() as session:
            turns = await last_turns(session, chat_id, 1)
        if not turns:
            raise Conflict("no_turn", "This conversation has no turn to cancel.")
        if turns[0].status != "running" or time.monotonic() > deadline:
            return turns[0]
        await asyncio.sleep(WATCH_SECONDS / 4)
