"""How a workflow's function is called, and what it gives."""

from dataclasses import dataclass
from typing import NamedTuple

from edgewise_authoring.formats.python.source import call, dictionary, literal
from edgewise_core.values import JsonObject, schemas

_TYPES = {
    "string": "str",
    "number": "float",
    "integer": "int",
    "boolean": "bool",
    "object": "JsonObject",
    "null": "None",
}


def annotation(schema: JsonObject) -> str:
    kinds = sorted(schemas.json_types(schema), key=lambda kind: (kind == "null", kind))
    return (
        " | ".join(_TYPES.get(kind) or f"list[{annotation(schemas.items(schema))}]" for kind in kinds)
        or "Json"
    )


class Parameter(NamedTuple):
    name: str
    json_schema: JsonObject
    is_required: bool

    @property
    def is_set(self) -> bool:
        return self.is_required or "default" in self.json_schema

    @property
    def default(self) -> str:
        return literal(self.json_schema["default"]) if "default" in self.json_schema else "MISSING"

    def __str__(self) -> str:
        must_be_given = self.is_required and "default" not in self.json_schema
        return f"{self.name}: {annotation(self.json_schema)}{'' if must_be_given else f' = {self.default}'}"


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    parameters: dict[str, Parameter]
    """By the names of the inputs."""
    takes_keywords: bool
    """Otherwise it takes one object, as it needs inputs that its contract does not name."""
    takes_effects: bool
    has_outcomes: bool

    @property
    def header(self) -> str:
        parameters = ['effects: "Effects"'] if self.takes_effects else []
        if not self.takes_keywords:
            parameters.append("inputs: JsonObject")
        elif self.parameters:
            parameters += ["*", *map(str, self.parameters.values())]
        gives = '"Result"' if self.has_outcomes else "JsonObject"
        return f"def {call(self.name, *parameters)} -> {gives}"

    def call_with(self, function: str, inputs: dict[str, str] | str) -> str:
        """Given the code of each input, or of an object of them."""
        effects = ["effects"] if self.takes_effects else []
        if not self.takes_keywords:
            return call(function, *effects, inputs if isinstance(inputs, str) else dictionary(inputs.items()))
        if isinstance(inputs, str):
            defaults = {
                key: each.default for key, each in self.parameters.items() if each.default != "MISSING"
            }
            inputs = {
                key: call("find", inputs, literal(key), default=defaults.get(key)) for key in self.parameters
            }
        return call(
            function, *effects, *(f"{self.parameters[key].name}={code}" for key, code in inputs.items())
        )
