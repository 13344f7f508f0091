from uuid import UUID

from sqlalchemy import func
from sqlalchemy.exc import IntegrityError
from sqlmodel import col, delete, select, update

from edgewise.models.accounts import User, UserChange, UserRequest
from edgewise.models.common import Page
from edgewise_gateway.accounts.credentials import hash_password
from edgewise_gateway.parts import Gateway
from edgewise_gateway.tables import FormerNameRow, KeyRow, LoginRow, UserRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, Invalid, NotFound
from edgewise_platform.web.callers import Admin, Caller
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("accounts")


async def find_user(transaction: Session, caller: Caller, user_id: UUID) -> UserRow:
    user = await transaction.get(UserRow, user_id, with_for_update=True)
    if user is None or user.tenant_id != caller.tenant_id:
        raise NotFound("user_not_found", f"There is no user {user_id}. GET /users lists them.")
    return user


@routes.post("/users", status_code=201)
async def create_user(caller: Admin, attempt: Idempotent, body: UserRequest, gateway: Gateway) -> User:
    if body.name.startswith("key:"):
        raise Invalid(
            "invalid_request", "In the history, names that start with key: stand for keys. Choose another."
        )
    password_hash = await hash_password(body.password)
    row = UserRow(tenant_id=caller.tenant_id, name=body.name, role=body.role, password_hash=password_hash)
    try:
        async with gateway.database.transaction() as transaction:
            if attempt:
                await attempt.record(transaction, User.model_validate(row))
            row.is_namesake = await transaction.get(FormerNameRow, (row.tenant_id, row.name)) is not None
            transaction.add(row)
    except IntegrityError:
        raise Conflict(
            "user_exists", f"There is already a user {body.name!r}. Choose another name."
        ) from None
    return User.model_validate(row)


@routes.get("/users")
async def list_users(caller: Admin, paging: Paging, gateway: Gateway) -> Page[User]:
    query = select(UserRow).where(UserRow.tenant_id == caller.tenant_id).order_by(col(UserRow.id))
    if after := paging.after(BY_ID):
        query = query.where(UserRow.id > after)
    async with gateway.database.session() as session:
        rows = await session.exec(query.limit(paging.rows_to_fetch))
    return paging.page([User.model_validate(row) for row in rows], lambda user: user.id)


@routes.patch("/users/{user_id}")
async def change_user(caller: Admin, user_id: UUID, body: UserChange, gateway: Gateway) -> User:
    """A new password ends the user's logins."""
    password_hash = body.password and await hash_password(body.password)
    async with gateway.database.transaction() as transaction:
        user = await find_user(transaction, caller, user_id)
        user.role = body.role or user.role
        if password_hash:
            user.password_hash = password_hash
            await transaction.exec(delete(LoginRow).filter_by(user_id=user_id))
    gateway.authenticator.forget()
    return User.model_validate(user)


@routes.delete("/users/{user_id}", status_code=204)
async def delete_user(caller: Admin, user_id: UUID, gateway: Gateway) -> None:
    """Also ends the user's logins and revokes their keys."""
    async with gateway.database.transaction() as transaction:
        user = await find_user(transaction, caller, user_id)
        await transaction.exec(
            update(KeyRow).filter_by(user_id=user_id, revoked_at=None).values(revoked_at=func.now())
        )
        await transaction.merge(FormerNameRow(tenant_id=user.tenant_id, name=user.name))
        await transaction.delete(user)
    gateway.authenticator.forget()
