"""Secrets."""

from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field, StringConstraints

from edgewise.models.common import Body, Reply, Timestamp, example
from edgewise.models.examples import TIME

SecretName: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$")]
Host: TypeAlias = Annotated[
    str,
    StringConstraints(
        pattern=r"^(\[[0-9A-Fa-f:.]+\]|[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*)(:[1-9][0-9]{0,4})?$", max_length=260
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
