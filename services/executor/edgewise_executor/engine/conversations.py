"""The state that the runs of one conversation hand on. No run overwrites what it has not seen."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import func
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from edgewise_core.language.reducers import REPLACE, apply_write, reducer_of
from edgewise_core.running.program import Program
from edgewise_core.running.results import Succeeded
from edgewise_core.values import Json, JsonObject, NodeFailure, canonical
from edgewise_core.values.paths import MISSING, follow
from edgewise_core.values.schemas import summarise
from edgewise_executor.store.conversations import ConversationRow
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict

CONFLICT = "conversation_conflict"


class NotItsTurn(Exception):
    """A new run must be made again, from the state that another run of its conversation leaves."""

    def __init__(self, under_way: UUID | None) -> None:
        self.under_way = under_way


class Key(NamedTuple):
    tenant_id: UUID
    workflow_id: str
    conversation_id: str

    async def lock(self, transaction: Session) -> None:
        """By name, as a conversation has no row until a run of it succeeds."""
        name = "/".join(map(str, ("conversation", *self)))
        await transaction.exec(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


async def recall(
    session: Session, tenant_id: UUID, program: Program, conversation_id: str | None
) -> JsonObject:
    if not conversation_id or not program.conversation_fields:
        return {}
    state = _own_part(
        await _stored(session, Key(tenant_id, program.ref.workflow_id, conversation_id)), program
    )
    if violations := program.state_checker.field_violations(state):
        detail = (
            f"What the conversation remembers breaks this version's state schema: {summarise(violations)}. "
            "Allow it, give the field a new name, or delete the conversation."
        )
        raise Conflict("invalid_conversation", detail)
    return state


@dataclass(frozen=True, slots=True)
class Turn:
    """One run's part in a conversation."""

    key: Key
    program: Program
    recalled: JsonObject

    @classmethod
    def of(cls, program: Program, run: JsonObject) -> "Turn | None":
        """From the run's columns. None if it leaves nothing for a next run."""
        name = run["setup"].get("context", {}).get("conversation_id")
        if not name or not program.conversation_fields or run["is_dry"]:
            return None
        return cls(
            Key(run["tenant_id"], run["workflow_id"], name), program, run["setup"].get("remembered", {})
        )

    async def begin(self, transaction: Session, *, is_patient: bool) -> None:
        """Raises NotItsTurn if the state has moved on, or, for a patient run, is about to."""
        await self.key.lock(transaction)
        if is_patient:
            others = select(RunRow.id).filter_by(**self.key._asdict()).where(col(RunRow.is_active))
            if under_way := (await transaction.exec(others.limit(1))).first():
                raise NotItsTurn(under_way)
        if not _same(_own_part(await _stored(transaction, self.key), self.program), self.recalled):
            raise NotItsTurn(None)

    async def remember(self, transaction: Session, result: Succeeded) -> None:
        """Raises NodeFailure, and stores nothing, if that would overwrite what another run has left."""
        await self.key.lock(transaction)
        stored = await _stored(transaction, self.key)
        own = {name: self._merged(name, stored, result) for name in self.program.conversation_fields}
        own = {name: value for name, value in own.items() if value is not MISSING}
        moved = {
            name: own[name] for name in own if not _same(own[name], result.remembered.get(name, MISSING))
        }
        if violations := self.program.state_checker.field_violations(moved):
            raise _conflict(f"the state, and together they break its schema ({summarise(violations)})")
        kept = {"state": stored | own, "updated_at": datetime.now(UTC)}  # other versions' fields stay
        row = insert(ConversationRow).values(self.key._asdict() | kept)
        await transaction.exec(row.on_conflict_do_update(index_elements=Key._fields, set_=kept))

    def _merged(self, name: str, stored: JsonObject, result: Succeeded) -> Json:
        """The run's writes to a field, made on what it holds now."""
        default, reducer = self.program.state_default(name), reducer_of(self.program.state_fields[name])
        seen, now = self.recalled.get(name, default), stored.get(name, default)
        if _same(seen, now):
            return result.remembered.get(name, MISSING)
        value = now
        for target, new in (write for write in result.writes if write[0].head == name):
            inner = target.parts[1:]
            if (inner or reducer == REPLACE) and not _same(follow(seen, inner), follow(now, inner)):
                raise _conflict(str(target))
            try:
                value = apply_write(value, inner, new, reducer)
            except NodeFailure:
                raise _conflict(str(target)) from None
        return value


async def _stored(session: Session, key: Key) -> JsonObject:
    return dict((await session.exec(select(ConversationRow.state).filter_by(**key._asdict()))).first() or {})


def _own_part(state: JsonObject, program: Program) -> JsonObject:
    return {name: value for name, value in state.items() if name in program.conversation_fields}


def _same(one: Json, other: Json) -> bool:
    return one is other if one is MISSING or other is MISSING else canonical(one) == canonical(other)


def _conflict(what: str) -> NodeFailure:
    message = f"Since this run began, another run of its conversation has changed {what}. Start a new run."
    return NodeFailure(CONFLICT, message)
