"""Reads a model's answer as JSON of a given shape."""

import re
from collections.abc import Sequence

from edgewise_core.values import Json, JsonObject, schemas
from edgewise_core.values.codec import write_json
from edgewise_core.values.wire import load_foreign
from edgewise_platform.llm.requests import Message, system

_MAX_NESTING = 32
_FENCE = re.compile(r"^```(?:json)?[ \t\r]*$", re.MULTILINE | re.IGNORECASE)


def parse_answer(text: str) -> Json:
    """The whole text, or its one fenced block. Raises ValueError with what to tell the model."""
    match _FENCE.split(text):
        case [_, fenced, _]:
            text = fenced
    try:
        return load_foreign(text.strip(), _MAX_NESTING)
    except ValueError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None


class Shape:
    """A schema, as a model is told of it and held to it."""

    def __init__(self, schema: JsonObject) -> None:
        self._schema = schema
        self._checker = schemas.Checker(schema)

    @property
    def response_format(self) -> JsonObject:
        if self._schema == {"type": "object"}:
            return {"type": "json_object"}
        return {"type": "json_schema", "json_schema": {"name": "answer", "schema": self._schema}}

    def announced_in(self, messages: Sequence[Message]) -> list[Message]:
        """Some servers ignore `response_format`, and others enforce it without showing it to the model."""
        rule = (
            "Reply with JSON only. It must be an instance of this JSON Schema, not the schema itself:\n"
            + write_json(self._schema)
        )
        match messages:  # many chat templates allow only one system message
            case [{"role": "system", "content": str(text)}, *rest]:
                return [system(f"{text}\n\n{rule}"), *rest]
        return [system(rule), *messages]

    def checked(self, value: Json) -> Json:
        """Raises ValueError with what to tell the model."""
        if self._is_echo(value):
            raise ValueError("it is the schema itself, not a value that fits the schema")
        if violations := self._checker.violations(value):
            raise ValueError(f"it breaks the schema ({schemas.summarise(violations)})")
        return value

    def _is_echo(self, value: Json) -> bool:
        """A schema with no required field is a valid instance of itself."""
        wanted = schemas.property_names(self._schema)
        if not wanted or "properties" in wanted or not isinstance(value, dict):
            return False
        return any(name in wanted for name in schemas.property_names(value))
