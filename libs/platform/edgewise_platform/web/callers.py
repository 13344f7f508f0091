"""Who is calling. The gateway says so, and a service believes it only with the internal secret."""

import hmac
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated, get_args
from uuid import UUID

from fastapi import Depends, Request
from pydantic import BaseModel

from edgewise.models.accounts import Role
from edgewise_platform.fairness import working_for
from edgewise_platform.refusals import Forbidden, Unauthenticated

CALLER_HEADER = "x-edgewise-caller"
SECRET_HEADER = "x-edgewise-secret"  # noqa: S105 - a header's name
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""

_REMEMBERED_CALLERS = 1024
_CALLER_KEY, _SECRET_KEY = CALLER_HEADER.encode(), SECRET_HEADER.encode()


class Caller(BaseModel, frozen=True):
    tenant_id: UUID
    user: str
    role: Role
    user_id: UUID | None = None
    """None for a key that has no user. Unlike a name, it is never given to another."""
    is_namesake: bool = False
    """A user who was deleted had this name before."""
    key_id: UUID | None = None
    installation_admin: bool = False

    def has_role(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def headers(self, internal_secret: str) -> dict[str, str]:
        return {CALLER_HEADER: _encode(self), SECRET_HEADER: internal_secret}


@lru_cache(maxsize=_REMEMBERED_CALLERS)
def _encode(caller: Caller) -> str:
    """Base64, as a user's name may hold anything."""
    return b64encode(caller.model_dump_json().encode()).decode()


@lru_cache(maxsize=_REMEMBERED_CALLERS)
def _decode(header: bytes) -> Caller:
    return Caller.model_validate_json(b64decode(header))


def caller_of(request: Request) -> Caller:
    headers = dict(request.scope["headers"])
    presented, secret = headers.get(_SECRET_KEY, b""), request.app.state.internal_secret.encode()
    if not hmac.compare_digest(presented, secret) or _CALLER_KEY not in headers:
        raise Unauthenticated("unauthenticated", "Services take requests only through the gateway.")
    caller = _decode(headers[_CALLER_KEY])
    working_for.set(caller.tenant_id)
    return caller


def _at_least(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def authorised(request: Request) -> Caller:
        caller = caller_of(request)
        if not caller.has_role(role):
            raise Forbidden("forbidden", f"This needs the role {role} or above, and yours is {caller.role}.")
        return caller

    return authorised


Viewer = Annotated[Caller, Depends(_at_least("viewer"))]
Runner = Annotated[Caller, Depends(_at_least("runner"))]
Editor = Annotated[Caller, Depends(_at_least("editor"))]
Admin = Annotated[Caller, Depends(_at_least("admin"))]
