"""The parts of a Dify file, as Dify writes them."""

from decimal import Decimal
from typing import Annotated, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from edgewise_core.canvas import Number
from edgewise_core.values import Json, JsonObject, as_text
from edgewise_core.values.model import Name


def _spelt(value: Json) -> Json:
    """An id or a handle that lost its quotes in YAML is a number or a boolean."""
    return as_text(value) if isinstance(value, int | float | Decimal) else value


Text: TypeAlias = Annotated[str, BeforeValidator(_spelt)]
Id: TypeAlias = Annotated[Name, BeforeValidator(_spelt)]
Selector: TypeAlias = list[Text]
"""Names a variable: a node's id or `sys`, `env` or `conversation`, then a name, then the way inside it."""


class Record(BaseModel):
    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, fields: Json) -> Json:
        """The editor writes null or "" for a field that was left alone. As a `value`, either counts."""
        if not isinstance(fields, dict):
            return fields
        return {key: value for key, value in fields.items() if value not in (None, "") or key == "value"}


class Binding(Record):
    """Gives a name a variable's value."""

    variable: Text = ""
    value_selector: Selector = Field(default_factory=list)


class Variable(Record):
    """Of the conversation or of the environment."""

    name: Id
    value_type: Text = ""
    value: Json = None
    description: Text = ""


class Position(Record):
    x: Number = 0
    y: Number = 0


class Box(Record):
    """A node."""

    id: Id
    data: JsonObject = Field(default_factory=dict)
    position: Position | None = None
    parent: Id | None = Field(default=None, alias="parentId")
    width: Number | None = None
    height: Number | None = None

    @property
    def kind(self) -> str:
        """Empty for a note."""
        return as_text(self.data.get("type") or "")


class Link(Record):
    source: Text = ""
    handle: Text = Field(default="source", alias="sourceHandle")
    target: Text = ""


class Graph(Record):
    nodes: list[Box] = Field(default_factory=list)
    edges: list[Link] = Field(default_factory=list)


class Workflow(Record):
    graph: Graph
    features: JsonObject = Field(default_factory=dict)
    conversation_variables: list[Variable] = Field(default_factory=list)
    environment_variables: list[Variable] = Field(default_factory=list)


class App(Record):
    name: Text = ""
    description: Text = ""
    mode: Text = "workflow"


class File(Record):
    app: App
    workflow: Workflow

    @property
    def is_chat(self) -> bool:
        return self.app.mode == "advanced-chat"


def is_wrapped(document: JsonObject) -> bool:
    """As Dify's API replies to a request for an export."""
    return (
        list(document) == ["data"] and isinstance(text := document["data"], str) and text.startswith("app:")
    )


def recognises(document: JsonObject) -> bool:
    """Also one that ends before its workflow starts."""
    return is_wrapped(document) or (
        isinstance(app := document.get("app"), dict)
        and (
            not {"workflow", "model_config"}.isdisjoint(document)
            or ("nodes" not in document and not {"icon", "mode", "description"}.isdisjoint(app))
        )
    )
