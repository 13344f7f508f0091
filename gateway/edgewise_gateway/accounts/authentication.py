"""From a request's key or cookie to a caller."""

import hmac
from typing import NamedTuple

from cachetools import TTLCache
from sqlalchemy import func
from sqlmodel import col, select
from starlette.requests import Request

from edgewise_gateway.accounts.credentials import csrf_token, digest
from edgewise_gateway.accounts.delegation import PREFIX, Credential, credential_in
from edgewise_gateway.tables import KeyRow, LoginRow, UserRow
from edgewise_platform.database import Database
from edgewise_platform.refusals import Forbidden, Unauthenticated
from edgewise_platform.web.callers import ROLES, Caller

LOGIN_COOKIE = "edgewise_login"

_TRUSTED_SECONDS = 5
"""How long another gateway process may go on accepting a key that was revoked."""


class Admitted(NamedTuple):
    caller: Caller
    credential: Credential
    delegation: str | None = None
    """If it is the assistant that calls, for them."""


def _as_assistant(caller: Caller) -> Caller:
    """No tool needs more than an editor's rights."""
    role = min(caller.role, "editor", key=ROLES.index)
    return caller.model_copy(update={"role": role, "installation_admin": False})


class Authenticator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known = self._empty_cache()

    @staticmethod
    def _empty_cache() -> TTLCache[bytes, Caller]:
        return TTLCache(maxsize=10_000, ttl=_TRUSTED_SECONDS)

    def forget(self) -> None:
        """Call once a key, login or role has changed."""
        # A new cache, so that a look-up which began before the change files its answer in the old one.
        self._known = self._empty_cache()

    async def authenticate(self, request: Request, internal_secret: str) -> Admitted:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        key = key.strip()
        if scheme.lower() == "bearer":
            delegated = credential_in(key, internal_secret) if key.startswith(PREFIX) else None
            credential = delegated or Credential("key", digest(key))
            if caller := await self._holder(credential):
                return (
                    Admitted(_as_assistant(caller), credential, key)
                    if delegated
                    else Admitted(caller, credential)
                )
        if scheme:
            raise Unauthenticated(
                "invalid_key", "The key is wrong or revoked. Send Authorization: Bearer KEY."
            )
        token = request.cookies.get(LOGIN_COOKIE, "")
        credential = Credential("login", digest(token))
        if not (token and (caller := await self._holder(credential))):
            raise Unauthenticated("unauthenticated", "Send your API key as Authorization: Bearer KEY.")
        presented = request.headers.get("x-csrf-token", "")
        if request.method != "GET" and not hmac.compare_digest(
            presented.encode(), csrf_token(token).encode()
        ):
            raise Forbidden(
                "csrf_token_required", "With a login cookie, send its csrf_token as X-CSRF-Token."
            )
        return Admitted(caller, credential)

    async def key_holder(self, key: str) -> Caller | None:
        return await self._with_key(digest(key))

    async def _holder(self, credential: Credential) -> Caller | None:
        return await (self._with_key if credential.kind == "key" else self._logged_in)(credential.digest)

    async def _with_key(self, key_digest: bytes) -> Caller | None:
        known = self._known
        if caller := known.get(key_digest):
            return caller
        query = select(KeyRow, UserRow).outerjoin(UserRow).where(KeyRow.digest == key_digest)
        async with self._database.session() as session:
            found = (await session.exec(query.where(col(KeyRow.revoked_at).is_(None)))).first()
        if found is None:
            return None
        row, user = found
        known[key_digest] = caller = Caller(
            tenant_id=row.tenant_id,
            user=user.name if user else f"key:{row.name}",
            role=min(row.role, user.role, key=ROLES.index) if user else row.role,
            user_id=row.user_id,
            is_namesake=user is not None and user.is_namesake,
            key_id=row.id,
            installation_admin=row.installation_admin,
        )
        return caller

    async def _logged_in(self, token_digest: bytes) -> Caller | None:
        query = (
            select(UserRow, KeyRow)
            .select_from(LoginRow)
            .outerjoin(UserRow, col(UserRow.id) == LoginRow.user_id)
            .outerjoin(KeyRow, col(KeyRow.id) == LoginRow.key_id)
            .where(LoginRow.digest == token_digest, LoginRow.expires_at > func.now())
        )
        async with self._database.session() as session:
            user, key = (await session.exec(query)).first() or (None, None)
        if key:
            return await self._with_key(key.digest)
        if user is None:
            return None
        return Caller(
            tenant_id=user.tenant_id,
            user=user.name,
            role=user.role,
            user_id=user.id,
            is_namesake=user.is_namesake,
        )
