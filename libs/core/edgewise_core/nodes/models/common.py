"""The settings and ports that the nodes which ask a model share."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field

from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.declaration import Config
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Name
from edgewise_core.values.schemas import Checker, SchemaError

# With these an author could pick a model that the tenant was not given, or change what the node sends.
_RESERVED = frozenset({"model", "models", "messages", "prompt", "stream", "stream_options", "tools", "n"})
_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens", "cached_tokens", "reasoning_tokens")


def _check_extra(fields: JsonObject) -> JsonObject:
    if reserved := _RESERVED & fields.keys():
        raise ValueError(f"The node sets {min(reserved)!r} by itself")
    return fields


def _check_schema(schema: JsonObject) -> JsonObject:
    try:
        Checker(schema)
    except SchemaError as error:
        raise ValueError(f"Not a valid JSON Schema: {error}") from None
    return schema


Schema: TypeAlias = Annotated[JsonObject, AfterValidator(_check_schema)]


def refuse_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"There are {count} {what} named {name!r}")


class UsesModel(Config):
    model: Name | None = None
    """One of the tenant's models. By default the one named `default`, else the installation's."""
    extra: Annotated[JsonObject, AfterValidator(_check_extra)] = Field(default_factory=dict)
    """Further fields of the request, such as `reasoning_effort`."""


class Sampling(UsesModel):
    """What is not set is left to the model's server."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    """Higher values give more varied replies."""
    top_p: float | None = Field(default=None, ge=0, le=1)
    """The share of probability that each token is drawn from."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The longest reply."""
    seed: int | None = None
    """Makes replies repeatable, on servers that can."""


class Checked(Sampling):
    max_answers: int = Field(default=3, ge=1, le=10)
    """How often the model is asked in all, while its answer does not have the shape that is needed."""


SYSTEM = Port(type="string", description="Standing instructions for the model")
HISTORY = Port(
    type={"type": "array", "items": {"type": "object"}},
    description="Earlier messages, each with a role (system, user or assistant) and content",
)
IMAGES = Port(description="Pictures to look at: a file, a URL, or a list of them")
REASONING = Port(type="string", description="What the model thought before it answered, if it says")
USAGE = Port(
    type={
        "type": "object",
        "properties": {name: {"type": "integer"} for name in _COUNTS},
        "required": list(_COUNTS),
    },
    description="Tokens used",
)
