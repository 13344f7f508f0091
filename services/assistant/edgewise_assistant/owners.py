"""Conversations and drafts are private to whoever made them."""

from typing import Annotated

from fastapi import Depends, Request

from edgewise_platform.web.callers import Caller, caller_of
from edgewise_platform.web.idempotency import Attempt, IdempotencyKey, attempt_by


def owner_of(caller: Caller) -> str:
    """A user, or else the key itself. By id, as a name can pass to another."""
    return f"user:{caller.user_id}" if caller.user_id else f"key:{caller.key_id}"


async def _first_attempt(request: Request, idempotency_key: IdempotencyKey = None) -> Attempt | None:
    if idempotency_key is None:
        return None
    caller = caller_of(request)
    attempt = await attempt_by(caller, request, f"{owner_of(caller)}\n{idempotency_key}")
    if attempt:
        async with request.app.state.database.session() as session:
            await attempt.replay_if_answered(session)
    return attempt


OwnAttempt = Annotated[Attempt | None, Depends(_first_attempt)]
"""As `Idempotent`, but a reply is never replayed to a colleague who chose the same key."""
