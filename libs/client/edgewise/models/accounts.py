"""Tenants, users and API keys."""

from typing import Annotated, Literal, Self, TypeAlias
from uuid import UUID

from pydantic import Field, Strict, StringConstraints, model_validator

from edgewise.models.common import Body, Label, Reply, Timestamp, Title, example
from edgewise.models.examples import CUSTOMER_ID

Role: TypeAlias = Literal["viewer", "runner", "editor", "admin"]
Password: TypeAlias = Annotated[str, StringConstraints(min_length=12, max_length=1000)]
Id: TypeAlias = Annotated[UUID, Strict(strict=False)]


class TenantRequest(Body):
    model_config = example({"name": "Lending"})

    name: Title


class Tenant(Reply):
    customer_id: UUID
    name: str
    created_at: Timestamp


class CreatedTenant(Tenant):
    api_key: str
    """The tenant's first admin key. It cannot be read again."""


class KeyRequest(Body):
    model_config = example({"name": "billing-service", "role": "runner"})

    name: Title
    role: Role
    user_id: Id | None = None
    """The key then acts as this user, with no more than their role, and ends with them."""
    installation_admin: bool = False
    """Whether it may create tenants. Only such a key can make another."""


class Key(Reply):
    id: UUID
    name: str
    role: Role
    user_id: UUID | None
    installation_admin: bool
    created_at: Timestamp
    revoked_at: Timestamp | None


class CreatedKey(Key):
    api_key: str
    """It cannot be read again."""


class UserRequest(Body):
    model_config = example({"name": "analyst", "password": "a long pass phrase", "role": "editor"})

    name: Title
    password: Password
    role: Role


class UserChange(Body):
    model_config = example({"role": "viewer"})

    password: Password | None = None
    role: Role | None = None


class PasswordChange(Body):
    model_config = example({"password": "a long pass phrase", "new_password": "another long pass phrase"})

    password: str = Field(max_length=1000)
    new_password: Password


class User(Reply):
    id: UUID
    name: str
    role: Role
    created_at: Timestamp


class LoginRequest(Body):
    """A name and its password, or a key, or the token of a one-time link."""

    model_config = example({"name": "analyst", "password": "a long pass phrase"})

    name: Label | None = None
    password: str | None = Field(default=None, max_length=1000)
    customer_id: Id | None = None
    """The user's tenant. Defaults to the installation's first."""
    api_key: str | None = None
    link_token: str | None = None

    @model_validator(mode="after")
    def _has_one_credential(self) -> Self:
        given = [each for each in (self.password, self.api_key, self.link_token) if each is not None]
        if len(given) != 1 or (self.name is None) != (self.password is None):
            raise ValueError("Send name and password, or api_key, or link_token")
        return self


class LoginLink(Reply):
    path: str
    """Open it on the installation's address. Browsers send its fragment to no server and no log."""
    link_token: str
    expires_at: Timestamp


class Login(Reply):
    user: User | None
    """Null after a key or a link."""
    csrf_token: str
    """Send it as `X-CSRF-Token` with every request but a GET."""
    expires_at: Timestamp


class Identity(Reply):
    model_config = example(
        {
            "customer_id": CUSTOMER_ID,
            "user": "analyst",
            "role": "editor",
            "key_id": None,
            "installation_admin": False,
            "csrf_token": None,
        }
    )

    customer_id: UUID
    user: str
    """The user's name, or `key:` and the name of a key that has no user."""
    role: Role
    key_id: UUID | None
    installation_admin: bool
    csrf_token: str | None
    """That of the login cookie, if the request came with one and no key."""
