"""Conversations and their turns in the database. A conversation has one running turn at most."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from pydantic import Field
from sqlalchemy import update
from sqlmodel import col, select

from edgewise.models.assistant import MessageRequest, Turn
from edgewise.models.common import Notice
from edgewise.models.usage import Usage
from edgewise_assistant.owners import owner_of
from edgewise_assistant.tables import ChatRow, TurnRow
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import as_plain
from edgewise_platform.database import Database, Session, searchable
from edgewise_platform.refusals import Conflict, NotFound
from edgewise_platform.web.callers import Caller

INTERRUPTED = Notice(
    code="interrupted", message="The assistant stopped during this turn. Its edits are kept."
)

_HOLD = timedelta(seconds=30)
_REMEMBERED_TURNS = 20
_TITLE_LENGTH = 60


class KeptTurn(Turn):
    server_fields: JsonObject = Field(default_factory=dict, exclude=True)
    """What the server added to its last message, such as reasoning, and wants back in later turns."""

    def as_record(self) -> JsonObject:
        record: JsonObject = as_plain(self)
        return record | {"server_fields": self.server_fields}


async def own_chat(session: Session, caller: Caller, chat_id: UUID, *, lock: bool = False) -> ChatRow:
    row = await session.get(ChatRow, chat_id, with_for_update=lock or None)
    if row and (row.tenant_id, row.owner) == (caller.tenant_id, owner_of(caller)):
        return row
    detail = f"You have no conversation {chat_id}. GET /assistant/conversations lists yours."
    raise NotFound("conversation_not_found", detail)


def turn_in(row: TurnRow) -> KeptTurn:
    """A turn whose process no longer holds it has failed."""
    turn = KeptTurn.model_validate(row.record)
    if row.held_until and row.held_until < datetime.now(UTC):
        turn.status, turn.error, turn.finished_at = "failed", INTERRUPTED, row.held_until - _HOLD
    return turn


async def last_turns(session: Session, chat_id: UUID, count: int) -> list[KeptTurn]:
    """Oldest first."""
    query = select(TurnRow).filter_by(conversation_id=chat_id).order_by(col(TurnRow.number).desc())
    return [turn_in(row) for row in await session.exec(query.limit(count))][::-1]


async def begin_turn(
    database: Database, caller: Caller, chat_id: UUID, message: MessageRequest
) -> tuple[ChatRow, list[KeptTurn], KeptTurn]:
    """The conversation, its recent turns, and the new one."""
    async with database.transaction() as transaction:
        chat = await own_chat(transaction, caller, chat_id, lock=True)
        earlier = await last_turns(transaction, chat_id, _REMEMBERED_TURNS)
        if earlier and earlier[-1].status == "running":
            raise Conflict("turn_in_progress", "The assistant is still answering. Wait for it, or cancel.")
        number = earlier[-1].number + 1 if earlier else 1
        turn = KeptTurn(
            number=number, message=message.text, file_id=message.file_id, started_at=datetime.now(UTC)
        )
        chat.title = chat.title or searchable(" ".join(message.text.split())[:_TITLE_LENGTH])
        chat.workflow_id = message.workflow_id or chat.workflow_id
        # Should the process of an abandoned turn come back, it must not go on beside this one.
        await ask_to_stop(transaction, chat_id)
        record = as_plain(turn)
        transaction.add(
            TurnRow(conversation_id=chat_id, number=number, record=record, held_until=turn.started_at + _HOLD)
        )
    return chat, earlier, turn


async def ask_to_stop(session: Session, chat_id: UUID) -> None:
    unfinished = (
        update(TurnRow).filter_by(conversation_id=chat_id).where(col(TurnRow.held_until).is_not(None))
    )
    await session.exec(unfinished.values(is_cancelled=True))


async def hold(database: Database, chat_id: UUID, turn: Turn) -> bool:
    """Stores the turn so far. False if it is to stop: it was cancelled, or its conversation deleted."""
    held = (
        update(TurnRow)
        .filter_by(conversation_id=chat_id, number=turn.number)
        .where(col(TurnRow.held_until).is_not(None))
        .values(record=as_plain(turn), held_until=datetime.now(UTC) + _HOLD)
        .returning(col(TurnRow.is_cancelled))
    )
    async with database.session() as session:
        return (await session.exec(held)).scalar() is False


async def finish_turn(database: Database, chat_id: UUID, turn: KeptTurn) -> None:
    async with database.transaction() as transaction:
        if chat := await transaction.get(ChatRow, chat_id, with_for_update=True):
            chat.usage = (Usage(**chat.usage) + turn.usage).model_dump()
            chat.workflow_id = turn.edits[-1].workflow_id if turn.edits else chat.workflow_id
            ended = update(TurnRow).filter_by(conversation_id=chat_id, number=turn.number)
            await transaction.exec(ended.values(record=turn.as_record(), held_until=None))
