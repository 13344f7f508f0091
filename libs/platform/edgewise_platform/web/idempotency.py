"""`Idempotency-Key`: a repeated POST gets the first one's reply, and creates nothing."""

import asyncio
import hashlib
import hmac
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from cryptography.fernet import Fernet
from fastapi import Depends, Header, Request, Response
from pydantic import BaseModel
from sqlalchemy import Column, DateTime, Index, LargeBinary, MetaData, Table, Uuid, func
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from edgewise_core.values import canonical
from edgewise_core.values.wire import dump_json
from edgewise_platform.database import Database, Session
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.callers import Caller, caller_of
from edgewise_platform.web.routing import file_in

_KEPT_FOR = timedelta(hours=25)
_CLEAN_EVERY_SECONDS = 3600


class Replay(Exception):
    """Ends a request, and rolls back its transaction, in favour of the reply that its twin got."""

    def __init__(self, reply: bytes) -> None:
        self.reply = reply


async def replay(request: Request, error: Exception) -> Response:
    assert isinstance(error, Replay)  # noqa: S101 - registered for this type alone
    status = request.scope["route"].status_code or 200
    return Response(error.reply, status, {"Idempotent-Replayed": "true"}, "application/json")


def idempotency_table(metadata: MetaData) -> Table:
    return Table(
        "idempotency_keys",
        metadata,
        Column("tenant_id", Uuid, primary_key=True),
        Column("key_digest", LargeBinary, primary_key=True),
        Column("request_digest", LargeBinary, nullable=False),
        Column("reply", LargeBinary, nullable=False),
        Column("created_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
        Index("idempotency_keys_by_age", "created_at"),
    )


@dataclass(frozen=True, slots=True)
class IdempotencyStore:
    table: Table
    database: Database

    async def clean(self) -> None:
        async with self.database.session() as session:
            await session.exec(self.table.delete().where(self.table.c.created_at < func.now() - _KEPT_FOR))
        await asyncio.sleep(_CLEAN_EVERY_SECONDS)


class Attempt:
    """A request that carries a key. A reply may hold a new API key, so it is stored encrypted."""

    def __init__(self, table: Table, caller: Caller, secret: bytes, request: bytes) -> None:
        self._table = table
        self._row = {"tenant_id": caller.tenant_id, "key_digest": hashlib.sha256(secret).digest()}
        self._request_digest = hmac.digest(secret, request, "sha256")
        self._cipher = Fernet(urlsafe_b64encode(secret))

    async def replay_if_answered(self, session: Session) -> None:
        query = select(self._table.c.request_digest, self._table.c.reply).filter_by(**self._row)
        if earlier := (await session.exec(query)).first():
            if earlier[0] != self._request_digest:
                detail = (
                    "This Idempotency-Key was used with another request. Use a new key for a new request."
                )
                raise Invalid("idempotency_key_reused", detail)
            raise Replay(self._cipher.decrypt(earlier[1]))

    def row(self, reply: BaseModel) -> dict[str, object]:
        """For a caller that inserts it by itself, in the statement that creates the thing."""
        sealed = self._cipher.encrypt(dump_json(reply))
        return {**self._row, "request_digest": self._request_digest, "reply": sealed}

    async def record(self, transaction: Session, reply: BaseModel) -> None:
        """Call in the transaction that creates the thing. Of two racing twins, the later one rolls back."""
        row = insert(self._table).values(self.row(reply))
        if not (await transaction.exec(row.on_conflict_do_nothing())).rowcount:
            await self.replay_if_answered(transaction)


IdempotencyKey = Annotated[
    str | None, Header(min_length=1, max_length=255, description="Makes the request safe to repeat for a day")
]


async def attempt_by(
    caller: Caller, request: Request, idempotency_key: str | None, *, content: bytes | None = None
) -> Attempt | None:
    """`content` is what a repeat must have the same, if that is not the query and the body."""
    if idempotency_key is None:
        return None
    # A reply that needed the installation admin's rights is never replayed to anyone less.
    scope = canonical(
        [str(caller.tenant_id), caller.installation_admin, request.scope["path"], idempotency_key]
    )
    secret = hmac.digest(request.app.state.internal_secret.encode(), scope.encode(), "sha256")
    table = request.app.state.idempotency.table
    if content is not None:
        return Attempt(table, caller, secret, content)
    body = file_in(request) or (
        canonical(await request.json()).encode()
        if request.scope["route"].body_field
        else await request.body()
    )
    return Attempt(table, caller, secret, request.scope["query_string"] + b"\n" + body)


async def _attempt(request: Request, idempotency_key: IdempotencyKey = None) -> Attempt | None:
    return await attempt_by(caller_of(request), request, idempotency_key) if idempotency_key else None


Repeatable = Annotated[Attempt | None, Depends(_attempt)]
"""For a route that looks for its twin, and catches `Replay`, by itself."""


async def _first_attempt(request: Request, attempt: Repeatable) -> Attempt | None:
    if attempt:
        async with request.app.state.database.session() as session:
            await attempt.replay_if_answered(session)
    return attempt


Idempotent = Annotated[Attempt | None, Depends(_first_attempt)]
"""List it after the caller, so that the role is checked before a reply is replayed."""
