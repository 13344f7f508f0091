"""The parts of a Clouisle file, as Clouisle writes them."""

from typing import Annotated, TypeAlias

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from edgewise_core.canvas import Number
from edgewise_core.values import Json, JsonObject, as_text
from edgewise_core.values.model import Name

# In a file that went through YAML, the text "true" may have become a boolean.
Text: TypeAlias = Annotated[str, BeforeValidator(lambda v: as_text(v) if isinstance(v, bool) else v)]


def either(*keys: str, default: Json = "") -> Json:
    """For a field that older releases named otherwise."""
    return Field(default=default, validation_alias=AliasChoices(*keys))


class Record(BaseModel):
    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, alias_generator=to_camel, validate_by_name=True
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, fields: Json) -> Json:
        """The editor writes null or "" for a field that was left alone. As a value, "" counts."""
        if not isinstance(fields, dict):
            return fields
        return {
            key: value
            for key, value in fields.items()
            if value is not None and (value != "" or key.lower().endswith("value") or key == "outputVariable")
        }

    def unread(self) -> list[str]:
        """The keys that hold something, and that the translation has no use for."""
        return [
            key
            for key, value in (self.model_extra or {}).items()
            if value and not (isinstance(value, dict) and value.get("enabled") is False)
        ]


class Mapping(Record):
    """Gives a named input its value."""

    name: Text = ""
    source: str = "variable"
    reference: Json = either("variableRef", "sourceVariable", "value", default=None)
    constant_value: Json = None


class Variable(Record):
    name: Text = ""
    type: str = "text"
    label: Text = ""
    description: Text = ""
    required: bool = False
    default: Json = either("default", "defaultValue", default=None)
    options: list[Json] = Field(default_factory=list)


class Position(Record):
    x: Number = 0
    y: Number = 0


class Box(Record):
    """A node."""

    id: Name
    type: Text = ""
    position: Position | None = None
    parent_id: Text = ""
    data: JsonObject = Field(default_factory=dict)
    width: Number | None = None
    height: Number | None = None
    style: JsonObject | None = None

    @property
    def kind(self) -> str:
        return str(self.data.get("type") or self.type)

    @property
    def container(self) -> str | None:
        inner = self.data.get("parentIterationId") or self.data.get("parentLoopId")
        return self.parent_id or (str(inner) if inner else None)


class Link(Record):
    id: Name | None = None
    source: Text = ""
    source_handle: Text = "output"
    target: Text = ""
    label: Text | None = None


class Definition(Record):
    nodes: list[Box] = Field(default_factory=list)
    edges: list[Link] = Field(default_factory=list)


class Resource(Definition):
    """A bare definition has the nodes and edges itself."""

    id: Text = ""
    name: Text = ""
    description: Text = ""
    definition: Definition | None = None
    variables: list[Variable] = Field(default_factory=list)
    trigger_type: Text = "manual"
    trigger_config: JsonObject = Field(default_factory=dict)


def definition_in(document: JsonObject) -> JsonObject:
    return document["definition"] if isinstance(document.get("definition"), dict) else document


def recognises(document: JsonObject) -> bool:
    definition = definition_in(document)
    if not isinstance(nodes := definition.get("nodes"), list) or "contract" in definition:
        return False
    drawn = [node for node in nodes if isinstance(node, dict) and isinstance(node.get("data"), dict)]
    if definition.get("schema_version") in (2, "2") and (drawn or definition is not document):
        return True
    return any("user_input" in (node.get("type"), node["data"].get("type")) for node in drawn)
