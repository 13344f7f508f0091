"""Secrets."""

import re
from typing import Annotated, TypeAlias
from uuid import UUID

from pydantic import AfterValidator, Field, field_validator

from edgewise.models.common import Body, Prose, Reply, Timestamp, example
from edgewise.models.examples import TIME
from edgewise_core.values.model import matching

SecretName: TypeAlias = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$",
        "A secret's name has up to 100 letters (a to z), digits, underscores, dots and hyphens, "
        "and starts with no dot or hyphen",
    ),
]
Host: TypeAlias = Annotated[
    str,
    matching(
        r"^(\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*)(:[1-9][0-9]{0,4})?$",
        "Give a host such as bureau.example or bureau.example:8443, with no https://, path or *",
        260,
    ),
    AfterValidator(str.lower),
]


class SecretValue(Body):
    """What is left out stays as it is."""

    model_config = example({"value": "the token that the bureau issued", "hosts": ["bureau.example"]})

    value: str | None = Field(default=None, min_length=1, max_length=65_536, repr=False)
    """A new secret needs one."""
    hosts: list[Host] | None = Field(default=None, max_length=200)
    """Where it may be sent, each as `host` or `host:port`."""
    allow_code: bool | None = None
    """Whether code nodes may be given it."""


class Secret(Reply):
    model_config = example(
        {
            "name": "BUREAU_TOKEN",
            "hosts": ["bureau.example"],
            "allow_code": False,
            "updated_by": "key:admin",
            "updated_at": TIME,
        }
    )

    name: str
    hosts: list[str] | None
    """Null until its first use ties it to the host that a canvas spells out."""
    allow_code: bool
    updated_by: str
    updated_at: Timestamp


class ScrubRequest(Body):
    model_config = example({"value": "tk-0a1b2c3d4e5f6a7b", "reason": "It was pasted into a prompt"})

    value: str = Field(min_length=8, max_length=65_536, repr=False)
    """The credential, exactly as it was pasted."""
    reason: Prose
    force: bool = False
    """Scrub it from the latest, published and pinned versions too, which then run without it."""

    @field_validator("value")
    @classmethod
    def _check_is_no_word(cls, value: str) -> str:
        if re.fullmatch(r"[A-Za-z_ .-]{0,23}", value):
            raise ValueError("Other text may have these words too. Give more of the text around them")
        return value


class Scrub(Reply):
    id: UUID
    reason: str
    changed: dict[str, int]
    """How many records held the credential, by table."""
    created_by: str
    created_at: Timestamp
    finished_at: Timestamp | None
    """Null if a service was down. Such a scrub must be repeated."""
