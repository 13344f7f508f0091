"""Ports, their types, and when one type fits another."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Discriminator, Field, Tag

from edgewise_core.values import JSON_TYPES, Json, JsonObject, schemas
from edgewise_core.values.model import Model, is_empty

PortType: TypeAlias = Annotated[
    Annotated[str, Tag("<name>")] | Annotated[JsonObject, Tag("<schema>")],
    Discriminator(lambda value: "<schema>" if isinstance(value, dict) else "<name>"),
]
NodeClass: TypeAlias = Literal["generator", "processor", "sink", "bypass"]

_NOMINAL = "x-nominal"


class Port(Model):
    type: PortType = "any"
    """A JSON Schema, or a name: `any`, a JSON type, or one such as `video` that fits only itself."""
    required: bool = Field(default=False, exclude_if=is_empty)
    description: str = Field(default="", exclude_if=is_empty)
    bundle: bool = Field(default=False, exclude_if=is_empty)
    """Left unbound, this input gets an object of its parents' outputs."""

    @property
    def json_schema(self) -> JsonObject:
        if isinstance(self.type, dict):
            return self.type
        if self.type == "any":
            return {}
        return {"type": self.type} if self.type in JSON_TYPES else {_NOMINAL: self.type}

    @property
    def type_name(self) -> str:
        return name_type(self.json_schema)

    def describe(self, name: str) -> str:
        """As in `path (string, required): The folder to scan`."""
        heading = f"{name} ({self.type_name}{', required' if self.required else ''})"
        return f"{heading}: {self.description}" if self.description else heading


class Ports(Model):
    inputs: dict[str, Port] = Field(default_factory=dict)
    outputs: dict[str, Port] = Field(default_factory=dict)

    @property
    def node_class(self) -> NodeClass:
        if self.inputs:
            return "processor" if self.outputs else "sink"
        return "generator" if self.outputs else "bypass"


def ports_of(schema: Json) -> dict[str, Port]:
    """A port for each property of an object's schema."""
    schema = schemas.inline_refs(schema or {})
    required = schemas.required(schema)
    return {
        name: Port(
            type=field,
            required=name in required and "default" not in field,
            description=str(field.get("description", "")),
        )
        for name, field in schemas.properties(schema).items()
    }


def name_type(schema: JsonObject) -> str:
    if _NOMINAL in schema:
        return str(schema[_NOMINAL])
    types = schemas.json_types(schema)
    if types == {"array"} and (item := name_type(schemas.items(schema))) != "any":
        return f"array of {item}"
    return " or ".join(sorted(types)) or "any"


def fits(source: JsonObject, target: JsonObject) -> bool:
    """Whether every value of the source type suits the target, as far as the two are declared."""
    return _relate(source, target, always=True)


def may_fit(source: JsonObject, target: JsonObject) -> bool:
    """Whether any value of the source type could suit the target."""
    return _relate(source, target, always=False)


def _relate(source: JsonObject, target: JsonObject, *, always: bool) -> bool:
    if not (source and target):
        return True
    offered, wanted = _kinds(source), _kinds(target)
    if not offered or not wanted:
        return True
    if not (offered <= wanted if always else offered & wanted):
        return False
    if offered == {"array"}:
        return _relate(schemas.items(source), schemas.items(target), always=always)
    if offered == {"object"} and (has := schemas.properties(source)):
        needs = schemas.properties(target)
        return (not always or schemas.required(target) <= has.keys()) and all(
            _relate(has[name], needs[name], always=always) for name in has.keys() & needs.keys()
        )
    return True


def _kinds(schema: JsonObject) -> set[str]:
    if _NOMINAL in schema:
        return {f"{_NOMINAL}:{schema[_NOMINAL]}"}
    types = schemas.json_types(schema)
    return types | {"integer"} if "number" in types else types
