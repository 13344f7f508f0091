from datetime import UTC, datetime, timedelta

from fastapi import Request, Response
from sqlmodel import col, delete, select

from edgewise.models.accounts import Identity, Login, LoginRequest, User
from edgewise_gateway.accounts.authentication import LOGIN_COOKIE
from edgewise_gateway.accounts.credentials import csrf_token, digest, new_token, password_matches
from edgewise_gateway.parts import Gateway
from edgewise_gateway.tables import LoginRow, TenantRow, UserRow
from edgewise_platform.refusals import TooFast, Unauthenticated
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("accounts")

_LOGIN_LASTS = timedelta(hours=12)


@routes.post("/login")
async def log_in(body: LoginRequest, request: Request, response: Response, gateway: Gateway) -> Login:
    """Sets an HttpOnly cookie that stands in for a key."""
    async with gateway.database.session() as session:
        first_tenant = select(TenantRow.id).order_by(col(TenantRow.created_at)).limit(1)
        tenant_id = body.customer_id or (await session.exec(first_tenant)).one()
        user = (await session.exec(select(UserRow).filter_by(tenant_id=tenant_id, name=body.name))).first()
    if not gateway.login_attempts.allows((tenant_id, body.name)):
        raise TooFast("too_many_attempts", "Too many wrong passwords for this name. Wait a minute.")
    if not await password_matches(body.password, user.password_hash if user else None) or not user:
        raise Unauthenticated("invalid_login", "The name or the password is wrong.")
    gateway.login_attempts.reset((tenant_id, body.name))

    token, now = new_token(), datetime.now(UTC)
    async with gateway.database.transaction() as transaction:
        await transaction.exec(delete(LoginRow).where(col(LoginRow.expires_at) < now))
        transaction.add(LoginRow(user_id=user.id, digest=digest(token), expires_at=now + _LOGIN_LASTS))
    response.set_cookie(
        LOGIN_COOKIE,
        token,
        max_age=int(_LOGIN_LASTS.total_seconds()),
        httponly=True,
        samesite="strict",
        secure=request.scope["scheme"] == "https",
    )
    return Login(user=User.model_validate(user), csrf_token=csrf_token(token), expires_at=now + _LOGIN_LASTS)


@routes.post("/logout", status_code=204)
async def log_out(_caller: Viewer, request: Request, response: Response, gateway: Gateway) -> None:
    async with gateway.database.session() as session:
        await session.exec(delete(LoginRow).filter_by(digest=digest(request.cookies.get(LOGIN_COOKIE, ""))))
    response.delete_cookie(LOGIN_COOKIE)


@routes.get("/me")
async def get_identity(caller: Viewer) -> Identity:
    return Identity(customer_id=caller.tenant_id, **caller.model_dump())
