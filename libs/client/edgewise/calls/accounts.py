from collections.abc import AsyncIterator
from uuid import UUID

from edgewise.models.accounts import CreatedKey, CreatedTenant, Identity, Key, LoginLink, Role, User
from edgewise.models.common import Page
from edgewise.transport import Transport, given, route


class AccountCalls(Transport):
    async def get_identity(self) -> Identity:
        return await self.call(Identity, "GET", "/me")

    async def change_password(self, password: str, new_password: str) -> None:
        """That of the user whose key this is."""
        await self.send("POST", "/me/password", {"password": password, "new_password": new_password})

    async def create_login_link(self) -> LoginLink:
        return await self.call(LoginLink, "POST", "/login/links")

    async def create_tenant(self, name: str) -> CreatedTenant:
        return await self.call(CreatedTenant, "POST", "/tenants", {"name": name})

    async def create_user(self, name: str, password: str, role: Role) -> User:
        return await self.call(User, "POST", "/users", {"name": name, "password": password, "role": role})

    def list_users(self) -> AsyncIterator[User]:
        return self.items(Page[User], "/users")

    async def create_key(self, name: str, role: Role, *, user_id: UUID | None = None) -> CreatedKey:
        return await self.call(CreatedKey, "POST", "/keys", given(name=name, role=role, user_id=user_id))

    def list_keys(self) -> AsyncIterator[Key]:
        return self.items(Page[Key], "/keys")

    async def revoke_key(self, key_id: UUID | str) -> None:
        await self.send("DELETE", route("keys", key_id))
