"""A tenant's own language and media models."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field
from pydantic_core import Url

from edgewise.models.common import Body, Label, Reply, Timestamp, example
from edgewise.models.examples import TIME
from edgewise_core.values.model import matching
from edgewise_core.values.urls import WebUrl

ModelName: TypeAlias = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9][A-Za-z0-9_.:@/-]{0,199}$",
        "A model's name starts with a letter or a digit, and has up to 200 letters (a to z), digits "
        "and any of _ . : @ / -",
    ),
]
Protocol: TypeAlias = Literal["openai", "systemone"]
_Key = Annotated[
    str, matching(r"^[!-~]+$", "A key has no spaces, line breaks or letters outside ASCII", 8000)
]


def _check_plain(text: str) -> str:
    url = Url(text)
    if url.username or url.password or url.fragment or any(n != "api-version" for n, _ in url.query_params()):
        raise ValueError(
            "Should have no user, password, fragment or query, except api-version. A key belongs in api_key"
        )
    return text


_EXAMPLE = {"base_url": "https://models.example.com/v1", "model": "large-2"}


class ModelSettings(Body):
    model_config = example(_EXAMPLE | {"api_key": "the-key-that-the-provider-issued"})

    base_url: Annotated[WebUrl, AfterValidator(_check_plain)]
    """The part before `/chat/completions`."""
    model: Label | None = None
    """What the server calls it. By default, its name here."""
    api_key: _Key | None = Field(default=None, repr=False)
    """Stored encrypted, and never given back."""
    protocol: Protocol = "openai"
    """`systemone` is the decision API, which only `decision` nodes can use."""
    timeout_seconds: float = Field(default=300, gt=0, le=3600)
    """For one call, with its retries."""
    max_retries: int = Field(default=2, ge=0, le=10)
    """After a 429, a 5xx or a failed connection."""


class NamedModel(Reply):
    model_config = example(
        _EXAMPLE
        | {"name": "writer", "has_key": True, "protocol": "openai", "timeout_seconds": 300, "max_retries": 2}
        | {"updated_by": "key:admin", "updated_at": TIME}
    )

    name: str
    base_url: str
    model: str
    has_key: bool
    protocol: str
    timeout_seconds: float
    max_retries: int
    updated_by: str
    updated_at: Timestamp
