"""The nodes that need something which is not in the file.

Each already has the type, inputs and outputs of the node that it will become, so that it can be mapped.
"""

import re
from collections.abc import Sequence

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.credentials import is_credential
from edgewise_authoring.formats.dify.known_tools import KNOWN_TOOLS, Hosted, Own
from edgewise_authoring.formats.dify.records import Record, Selector, Text
from edgewise_authoring.formats.dify.step import OF_THE_EDITOR, Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value, schema_of
from edgewise_core.values import Json, JsonObject, as_text
from edgewise_platform.profiles.dify import TOOL_IN_FILE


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


def arguments_of(step: Step, written: JsonObject) -> dict[str, Value]:
    """Without those that were left blank."""
    arguments = {name: _argument(step, name, value) for name, value in sorted(written.items())}
    return {name: v for name, v in arguments.items() if v.expression not in ({"value": None}, {"value": ""})}


class NamesTool(Record):
    provider_id: Text = ""
    provider_name: Text = ""
    provider_type: Text = "builtin"
    tool_name: Text = ""

    @property
    def full_name(self) -> str:
        """A plugin's provider is written as in `langgenius/google/google`."""
        provider = (self.provider_name or self.provider_id).rpartition("/")[2]
        return ".".join(
            "_".join(re.split(r"[\s.]+", part))[:100] for part in (provider or "tool", self.tool_name)
        )

    @property
    def known(self) -> Own | Hosted | None:
        return KNOWN_TOOLS.get(self.full_name) if self.provider_type == "builtin" else None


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


class Tool(NamesTool, External):
    tool_configurations: JsonObject = Field(default_factory=dict)
    tool_parameters: JsonObject = Field(default_factory=dict)

    unimportant = ("paramSchemas", "params", "is_team_authorization", "provider_icon")

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value:
        if self.known:
            return self.known.locate(node_id, parts, reader)
        if parts == ["json"]:
            return Value(
                {"array": [reader.read([node_id, "*"]).expression]}, {"type": "array"}, may_be_null=False
            )
        if parts[0] in ("text", "files"):
            return output_at(node_id, parts[0])
        return output_at(node_id, "result", *(() if parts == ["*"] else parts))

    def translate(self, step: Step) -> JsonObject:
        arguments = arguments_of(step, self.tool_configurations | self.tool_parameters)
        if self.known:
            return self.known.node(step, arguments) | {"data": {TOOL_IN_FILE: self.full_name}}
        node = {
            "type": "tool",
            "config": {"activity": self.full_name} | self.kept(step),
            "inputs": {"arguments": {"object": {name: each.expression for name, each in arguments.items()}}},
        }
        outputs = {"result": "any", "text": "string", "files": schema_of("array[file]")}
        takes = ", ".join(arguments) or "no arguments"
        return as_external(step, node, outputs, f"Map the tool {self.full_name}, which takes {takes}.")


class Ranking(Record):
    top_k: int | None = None


class KnowledgeRetrieval(External):
    query_variable_selector: Selector = Field(default_factory=list)
    dataset_ids: list[Text] = Field(default_factory=list)
    multiple_retrieval_config: Ranking = Ranking()

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output:
        return output_at(node_id, "results" if parts[0] == "result" else parts[0])

    def translate(self, step: Step) -> JsonObject:
        query = step.joined([step.read(self.query_variable_selector)])
        config = self.kept(step) | given(top_k=self.multiple_retrieval_config.top_k)
        node = {"type": "knowledge_retrieval", "config": config, "inputs": {"query": query}}
        outputs = {"results": schema_of("array[object]"), "context": "string"}
        remedy = f"Its data sets are not in the file. Map {step.id} to knowledge bases."
        return as_external(step, node, outputs, remedy)
