"""A type from the catalog, used as a tool."""

from dataclasses import replace

from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.values import JsonObject, NodeFailure, as_text, schemas
from edgewise_executor.effects.call import EffectCall, Handler
from edgewise_executor.effects.tools.source import ToolResult
from edgewise_platform.llm import Tool


class Activity:
    def __init__(self, node: TypedNode, handler: Handler) -> None:
        self._node = node
        self._handler = handler

    async def tools(self) -> list[Tool]:
        return [Tool(self._node.type.name, self._node.type.description, self._schema())]

    async def use(self, call: EffectCall, name: str, arguments: JsonObject) -> ToolResult:
        ports = self._node.ports.inputs
        # Models often give null for an optional argument that they mean to leave out.
        inputs = {
            key: value
            for key, value in arguments.items()
            if value is not None or key not in ports or ports[key].required
        }
        if violations := schemas.Checker(self._schema()).violations(inputs):
            message = f"The arguments do not suit the tool {name}: {schemas.summarise(violations)}."
            raise NodeFailure("invalid_arguments", message)
        finished = await self._handler(
            replace(call, node=self._node, inputs=inputs, stream=lambda _text: None)
        )
        has_choice = len(self._node.outcomes or ()) > 1
        result = ({"outcome": finished.outcome} if has_choice else {}) | finished.outputs
        if operation_of(self._node.type):  # a tool has no edges, so any other status has failed it
            result = {key: value for key, value in finished.outputs.items() if key != "headers"}
        return ToolResult(result, as_text(result["text"] if result.keys() == {"text"} else result))

    async def aclose(self) -> None:
        pass

    def _schema(self) -> JsonObject:
        ports = self._node.ports.inputs
        return {
            "type": "object",
            "properties": {
                name: schemas.inline_refs(port.json_schema)
                | ({"description": port.description} if port.description else {})
                for name, port in ports.items()
            },
            "required": [name for name, port in ports.items() if port.required],
            "additionalProperties": self._node.type.takes_any_input,
        }
