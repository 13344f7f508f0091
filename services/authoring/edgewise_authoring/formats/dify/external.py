"""The nodes that need something which is not in the file.

Each already has the type, inputs and outputs of the node that it will become, so that one edit maps it.
"""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.credentials import is_credential
from edgewise_authoring.formats.dify.model_nodes import Memory
from edgewise_authoring.formats.dify.records import Selector, Text
from edgewise_authoring.formats.dify.step import OF_THE_EDITOR, Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value, schema_of
from edgewise_core.values import Json, JsonObject, as_text


def as_external(step: Step, node: JsonObject, outputs: JsonObject, remedy: str) -> JsonObject:
    step.lose("needs_mapping", remedy)
    inputs: JsonObject = {name: {} for name in node.get("inputs", ())}
    return node | {
        "ports": {"inputs": inputs, "outputs": {name: {"type": kind} for name, kind in outputs.items()}}
    }


def _without_secrets(step: Step, value: Json, name: str = "") -> Json:
    if isinstance(value, dict):  # a parameter is wrapped, as in {"type": "constant", "value": …}
        return {
            key: _without_secrets(step, item, name if key == "value" else key) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_without_secrets(step, item) for item in value]
    is_secret = is_credential(name) and isinstance(value, str) and value.strip() and "{{#" not in value
    return step.secret(name, value) if is_secret else value


def _argument(step: Step, name: str, written: Json) -> Value:
    match written:
        case {"type": "variable", "value": list(selector)}:
            return step.read(list(map(as_text, selector)))
        case {"type": "variable" | "mixed" | "constant"}:
            written = written.get("value")
    safe = _without_secrets(step, written, name)
    return Value(safe) if isinstance(written, str) and safe != written else step.value(safe)


class External(Settings):
    """A type that is not known."""

    def kept(self, step: Step) -> JsonObject:
        """Dify's own settings, for whoever maps the node."""
        fields = self.model_dump(
            exclude_unset=True, exclude={"title", "desc", *self.unimportant, *OF_THE_EDITOR}
        )
        settings: JsonObject = _without_secrets(step, given(**fields))
        return settings

    def unread(self) -> list[str]:
        return []

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value | None:
        reader.work.external_outputs.setdefault(node_id, {})[parts[0]] = {}
        return output_at(node_id, *parts)

    def translate(self, step: Step) -> JsonObject:
        step.lose("external_node", "Its type is not one that can run here.")
        return {
            "config": self.kept(step),
            "ports": {"outputs": step.work.external_outputs.setdefault(step.id, {})},
        }


class Tool(External):
    tool_name: Text = ""
    tool_configurations: JsonObject = Field(default_factory=dict)
    tool_parameters: JsonObject = Field(default_factory=dict)

    unimportant = ("paramSchemas", "params", "is_team_authorization", "provider_icon")

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value:
        if parts == ["json"]:
            return Value(
                {"array": [reader.read([node_id, "*"]).expression]}, {"type": "array"}, may_be_null=False
            )
        if parts[0] in ("text", "files"):
            return output_at(node_id, parts[0])
        return output_at(node_id, "result", *(() if parts == ["*"] else parts))

    def translate(self, step: Step) -> JsonObject:
        written = sorted((self.tool_configurations | self.tool_parameters).items())
        arguments = {name: _argument(step, name, value).expression for name, value in written}
        arguments = {name: each for name, each in arguments.items() if each != {"value": None}}
        node = {"type": "tool", "config": self.kept(step), "inputs": {"arguments": {"object": arguments}}}
        outputs = {"result": "any", "text": "string", "files": schema_of("array[file]")}
        takes = ", ".join(arguments) or "no arguments"
        return as_external(
            step,
            node,
            outputs,
            f"Map the tool {self.tool_name} to an activity or an MCP tool that takes {takes}.",
        )


class Agent(External):
    agent_parameters: JsonObject = Field(default_factory=dict)
    memory: Memory | None = None

    renamed: ClassVar[dict[str, str]] = {
        "text": "response",
        "files": "files",
        "json": "tool_calls",
        "usage": "usage",
    }

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value | None:
        return Settings.locate(self, node_id, parts, reader)

    def translate(self, step: Step) -> JsonObject:
        system, prompt = (
            step.joined([_argument(step, name, self.agent_parameters.get(name))])
            for name in ("instruction", "query")
        )
        history = self.memory.messages(step) if self.memory and step.work.variables.is_chat else None
        node = {
            "type": "agent",
            "config": self.kept(step),
            "inputs": given(system=system, history=history, prompt=prompt),
        }
        outputs = {
            "response": "string",
            "files": schema_of("array[file]"),
            "tool_calls": "array",
            "usage": "object",
        }
        return as_external(step, node, outputs, "Give the agent its tools: activities or MCP servers.")


class KnowledgeRetrieval(External):
    query_variable_selector: Selector = Field(default_factory=list)

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output:
        return output_at(node_id, "results" if parts[0] == "result" else parts[0])

    def translate(self, step: Step) -> JsonObject:
        query = step.joined([step.read(self.query_variable_selector)])
        node = {"type": "knowledge_retrieval", "config": self.kept(step), "inputs": {"query": query}}
        outputs = {"results": schema_of("array[object]"), "context": "string"}
        return as_external(
            step, node, outputs, "The data sets are not in the file. Name knowledge bases instead."
        )
