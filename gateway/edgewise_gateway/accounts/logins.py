"""Trades a password, a key or a one-time link for a cookie."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from uuid import UUID

from fastapi import Request, Response
from sqlmodel import col, delete, select

from edgewise.models.accounts import Identity, Login, LoginRequest, PasswordChange, User
from edgewise.models.common import FieldError
from edgewise_gateway.accounts.authentication import LOGIN_COOKIE
from edgewise_gateway.accounts.credentials import (
    csrf_token,
    digest,
    hash_password,
    new_token,
    password_matches,
)
from edgewise_gateway.accounts.links import spend_link
from edgewise_gateway.accounts.users import find_user
from edgewise_gateway.audit.writing import Entry
from edgewise_gateway.parts import Gateway, Parts
from edgewise_gateway.tables import KeyRow, LoginRow, TenantRow, UserRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Forbidden, Invalid, TooFast, Unauthenticated
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("accounts")

_LOGIN_LASTS = timedelta(hours=12)


@routes.post("/login")
async def log_in(body: LoginRequest, request: Request, response: Response, gateway: Gateway) -> Login:
    """Sets an HttpOnly cookie that stands in for a key. One made from a key ends when that is revoked."""
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise Forbidden("forbidden", "A page of another site cannot sign a browser in.")
    user, key_id = None, None
    if body.link_token is not None:
        key_id = await spend_link(gateway.database, body.link_token)
    elif body.api_key is not None:
        key_id = await _check_key(body.api_key, request, gateway)
    else:
        user = await _check_password(body, gateway)

    token, now = new_token(), datetime.now(UTC)
    login = LoginRow(
        user_id=user.id if user else None, key_id=key_id, digest=digest(token), expires_at=now + _LOGIN_LASTS
    )
    async with gateway.database.transaction() as transaction:
        await transaction.exec(delete(LoginRow).where(col(LoginRow.expires_at) < now))
        transaction.add(login)
        await (await _entry_for(login, transaction)).write(transaction, HTTPStatus.OK, {})
    response.set_cookie(
        LOGIN_COOKIE,
        token,
        max_age=int(_LOGIN_LASTS.total_seconds()),
        httponly=True,
        samesite="strict",
        # Behind a proxy that ends TLS, only the browser's Origin tells.
        secure=request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:"),
    )
    return Login(
        user=User.model_validate(user) if user else None,
        csrf_token=csrf_token(token),
        expires_at=now + _LOGIN_LASTS,
    )


async def _entry_for(login: LoginRow, transaction: Session) -> Entry:
    key = await transaction.get_one(KeyRow, login.key_id) if login.key_id else None
    user_id = key.user_id if key else login.user_id
    holder = key if key and not user_id else await transaction.get_one(UserRow, user_id)
    return Entry(
        tenant_id=holder.tenant_id,
        user=holder.name if user_id else f"key:{holder.name}",
        user_id=user_id,
        key_id=login.key_id,
        action="log_in",
        method="POST",
        path="/login",
    )


async def _check_password(body: LoginRequest, gateway: Parts) -> UserRow:
    async with gateway.database.session() as session:
        first_tenant = select(TenantRow.id).order_by(col(TenantRow.created_at)).limit(1)
        tenant_id = body.customer_id or (await session.exec(first_tenant)).one()
        user = (await session.exec(select(UserRow).filter_by(tenant_id=tenant_id, name=body.name))).first()
    if not gateway.login_attempts.allows((tenant_id, body.name)):
        raise TooFast("too_many_attempts", "Too many wrong passwords for this name. Wait a minute.")
    if not await password_matches(body.password or "", user.password_hash if user else None) or not user:
        raise Unauthenticated("invalid_login", "The name or the password is wrong.")
    gateway.login_attempts.reset((tenant_id, body.name))
    return user


async def _check_key(key: str, request: Request, gateway: Parts) -> UUID:
    """A right key is never held up: keys are too long to guess, and behind a proxy all share one address."""
    holder = await gateway.authenticator.key_holder(key.strip())
    if holder and holder.key_id:
        return holder.key_id
    if not gateway.login_attempts.allows(request.client.host if request.client else None):
        raise TooFast("too_many_attempts", "This key is wrong too, after many others from this address.")
    raise Unauthenticated("invalid_login", "The key is wrong or revoked.")


@routes.post("/logout", status_code=204)
async def log_out(_caller: Viewer, request: Request, response: Response, gateway: Gateway) -> None:
    async with gateway.database.session() as session:
        await session.exec(delete(LoginRow).filter_by(digest=digest(request.cookies.get(LOGIN_COOKIE, ""))))
    response.delete_cookie(LOGIN_COOKIE)


@routes.get("/me")
async def get_identity(caller: Viewer, request: Request, response: Response) -> Identity:
    cookie = None if request.headers.get("authorization") else request.cookies.get(LOGIN_COOKIE)
    response.headers["Cache-Control"] = "no-store"
    return Identity(
        customer_id=caller.tenant_id, csrf_token=cookie and csrf_token(cookie), **caller.model_dump()
    )


@routes.post("/me/password", status_code=204)
async def change_password(caller: Viewer, body: PasswordChange, request: Request, gateway: Gateway) -> None:
    """Your own. It ends your other logins."""
    if caller.user_id is None:
        raise Invalid("invalid_request", "This key belongs to no user, so there is no password to change.")
    attempts = caller.tenant_id, caller.user
    if not gateway.login_attempts.allows(attempts):
        raise TooFast("too_many_attempts", "Too many wrong passwords for this name. Wait a minute.")
    async with gateway.database.transaction() as transaction:
        user = await find_user(transaction, caller, caller.user_id)
        if not await password_matches(body.password, user.password_hash):
            error = FieldError(pointer="/password", detail="This is not your present password")
            raise Invalid.fields("invalid_request", [error])
        user.password_hash = await hash_password(body.new_password)
        others = col(LoginRow.digest) != digest(request.cookies.get(LOGIN_COOKIE, ""))
        await transaction.exec(delete(LoginRow).filter_by(user_id=user.id).where(others))
    gateway.login_attempts.reset(attempts)
    gateway.authenticator.forget()
