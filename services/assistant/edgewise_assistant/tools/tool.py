"""What a tool is: a function of a bench and of arguments, whose docstring a model reads."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from edgewise.models.assistant import ToolDescription
from edgewise.models.common import Body, FieldError, VersionNumber
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.mistakes import mistake
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import WorkflowId, faults
from edgewise_core.values.paths import pointer

Action: TypeAlias = Callable[[Bench, Any], Awaitable[BaseModel]]

_MOST_FAULTS = 5


class OnWorkflow(Body):
    workflow_id: WorkflowId


class OnVersion(OnWorkflow):
    version: VersionNumber | None = None


class Editing(OnWorkflow):
    base_version: VersionNumber | None = None
    """Refuse the edit if this is no longer the latest version."""


class _Terse(GenerateJsonSchema):
    """A model reads every schema with every request, so they leave out what tells it nothing."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if (key, value) != ("default", None)}

    def field_title_should_be_set(self, _schema: object) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}


def schema_of(arguments: type[BaseModel]) -> JsonObject:
    """With no references, which several model servers cannot follow."""
    schema = arguments.model_json_schema(schema_generator=_Terse)
    definitions = schema.pop("$defs", {})

    def inlined(part: Json) -> Json:
        if isinstance(part, list):
            return [inlined(item) for item in part]
        if not isinstance(part, dict):
            return part
        target = inlined(definitions[part["$ref"].rpartition("/")[2]]) if "$ref" in part else {}
        return target | {key: inlined(value) for key, value in part.items() if key != "$ref"}

    return dict(inlined(schema))


def field_errors(error: ValidationError) -> list[FieldError]:
    return [FieldError(pointer=pointer(at), detail=why) for at, why in faults(error.errors())][:_MOST_FAULTS]


@dataclass(frozen=True)
class Tool:
    action: Action
    read_only: bool = False
    aliases: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.action.__name__

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        arguments: type[BaseModel] = get_type_hints(self.action)["given"]
        return arguments

    @cached_property
    def described(self) -> ToolDescription:
        return ToolDescription(
            name=self.name,
            description=" ".join((inspect.getdoc(self.action) or "").split()),
            input_schema=schema_of(self._arguments),
            aliases=list(self.aliases),
            read_only=self.read_only,
        )

    async def use(self, bench: Bench, arguments: JsonObject) -> BaseModel:
        """Raises what the client does."""
        try:
            given = self._arguments.model_validate(arguments)
        except ValidationError as error:
            errors = field_errors(error)
            listed = " ".join(f"{each.pointer or 'The arguments'}: {each.detail}." for each in errors)
            takes = ", ".join(self.described.input_schema["properties"])
            raise mistake(
                "invalid_arguments", f"{listed} {self.name} takes: {takes}.", errors=errors
            ) from None
        return await self.action(bench, given)
