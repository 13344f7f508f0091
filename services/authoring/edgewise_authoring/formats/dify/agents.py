"""Agent nodes. A tool that is not known here keeps its name, which is an error until it is mapped."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from pydantic import AliasChoices, Field

from edgewise.formats.building import FreeNames, given
from edgewise_authoring.formats.dify.external import NamesTool, arguments_of
from edgewise_authoring.formats.dify.model_nodes import AsksModel, Memory, Model
from edgewise_authoring.formats.dify.records import Record, Text
from edgewise_authoring.formats.dify.step import REFERENCE, Step
from edgewise_authoring.formats.mapping import WHOLE_SERVER
from edgewise_core.nodes.models.agent import Agency
from edgewise_core.values import Json, JsonObject, as_text
from edgewise_platform.loose_json import read_loosely

_CALLS_TOOLS = re.compile(r"(?i)function.?call|react")
"""Both strategies ask a model until it needs no more tools."""
_USUAL_TURNS, _MOST_TURNS = Agency().max_turns, 100
_LONGEST_RESULT = 200_000
"""Dify passes on a whole web page."""
_SPEAKS_SSE = re.compile(r"/sse(?:[/?]|$)")
_RELAYS_MCP = ("mcp_sse.mcp_sse_list_tools", "mcp_sse.mcp_sse_call_tool")


class Extra(Record):
    description: Text = ""


class Offered(NamesTool):
    provider_type: Text = Field(default="builtin", validation_alias=AliasChoices("provider_type", "type"))
    enabled: bool = True
    tool_description: Text = ""
    extra: Extra = Extra()
    settings: JsonObject = Field(default_factory=dict)
    parameters: JsonObject = Field(default_factory=dict)

    def fixed(self) -> JsonObject:
        """Its settings, and the parameters that are not left to the model."""
        chosen = {n: v for n, v in self.parameters.items() if isinstance(v, dict) and v.get("auto") == 0}
        return {n: v.get("value") if isinstance(v, dict) else v for n, v in (self.settings | chosen).items()}


class ChosenModel(Model):
    model: Text = ""


class Server(Record):
    url: Text = ""
    transport: Text = ""
    headers: dict[str, Text] = Field(default_factory=dict)


class Parameters(Record):
    model: ChosenModel = ChosenModel()
    instruction: Text = ""
    query: Text = ""
    tools: list[Offered] = Field(default_factory=list)
    maximum_iterations: int = 0
    context: Text = ""
    mcp_server: Json = None
    mcp_servers_config: Json = None

    def servers(self) -> dict[str, Json]:
        """Written as one address, or as JSON that has them by name."""
        if not (written := self.mcp_server or self.mcp_servers_config):
            return {}
        if isinstance(written, str) and written.lstrip().startswith("{"):
            with suppress(ValueError):
                written = read_loosely(written)
        if not isinstance(written, dict):
            return {"server": {"url": as_text(written).strip()}}
        servers = written.get("mcpServers", written)
        return servers if isinstance(servers, dict) and "url" not in servers else {"server": servers}


class Agent(AsksModel):
    agent_parameters: Parameters = Parameters()
    memory: Memory | None = None

    renamed: ClassVar[dict[str, str]] = {
        "text": "response",
        "files": "files",
        "json": "tool_calls",
        "usage": "usage",
    }
    unimportant = (
        *("agent_strategy_label", "agent_strategy_name", "agent_strategy_provider_name"),
        *("plugin_unique_identifier", "meta", "output_schema", "tool_node_version"),
    )

    @staticmethod
    def unwrapped(fields: JsonObject) -> JsonObject | None:
        """With each parameter as a bare value. None for a strategy that works in another way."""
        if not _CALLS_TOOLS.search(as_text(fields.get("agent_strategy_name") or "function_calling")):
            return None
        if not isinstance(parameters := fields.get("agent_parameters"), dict):
            return fields
        return fields | {"agent_parameters": {name: _bare(each) for name, each in parameters.items()}}

    def unread(self) -> list[str]:
        return [
            *super().unread(),
            *(name for name, v in (self.agent_parameters.model_extra or {}).items() if v),
        ]

    def translate(self, step: Step) -> JsonObject:
        parameters, names = self.agent_parameters, FreeNames(set())
        tools: list[JsonObject] = []
        hidden: dict[str, JsonObject] = {"fixed_arguments": {}, "mcp_auth": {}}
        for wanted, entry, port, values in self._entries(step):
            name = names.take(re.sub(r"[^A-Za-z0-9_-]+", "_", wanted)[:60] or "tool")
            tools.append({"name": name} | entry)
            hidden[port] |= given(**{name: values and {"object": values}})
        model = parameters.model.model_copy(update={"name": parameters.model.model or parameters.model.name})
        turns = min(parameters.maximum_iterations + 1, _MOST_TURNS)
        config = model.config(step) | given(
            tools=tools,
            max_turns=turns if turns > _USUAL_TURNS else None,
            max_result_characters=_LONGEST_RESULT if tools else None,
        )
        remembers = self.memory and self.memory.enabled and step.work.variables.is_chat
        inputs = given(
            system=parameters.instruction and step.text(parameters.instruction),
            context=parameters.context and step.text(parameters.context),
            history=self.memory.messages(step) if self.memory and remembers else None,
            prompt=step.text(parameters.query),
            images=self.images(step),
            **{port: values and {"object": values} for port, values in hidden.items()},
        )
        return {"type": "agent", "config": config, "inputs": inputs}

    def _entries(self, step: Step) -> Iterator[tuple[str, JsonObject, str, JsonObject]]:
        """Each with the name that it wants, and with the values that it adds to one of the node's inputs."""
        offered = [each for each in self.agent_parameters.tools if each.enabled]
        for tool in (each for each in offered if each.full_name not in _RELAYS_MCP):
            arguments = arguments_of(step, tool.fixed())
            if not (made := tool.known and tool.known.entry(step, arguments)):
                step.lose("needs_mapping", f"The agent's tool {tool.full_name} is not in the file. Map it.")
                described = given(description=tool.extra.description or tool.tool_description)
                made = (
                    {"activity": tool.full_name} | described,
                    {n: v.expression for n, v in arguments.items()},
                )
            yield tool.tool_name, made[0], "fixed_arguments", made[1]
        servers = self.agent_parameters.servers()
        if any(each.full_name in _RELAYS_MCP for each in offered):
            servers.setdefault("server", None)
        for name, written in servers.items():
            entry, headers = _server(step, name, written)
            yield name, entry, "mcp_auth", headers


def _bare(parameter: Json) -> Json:
    match parameter:
        case {"type": "variable", "value": list(selector)}:
            return f"{{{{#{'.'.join(map(as_text, selector))}#}}}}" if selector else None
        case {"type": _, "value": value}:
            return value
    return None if isinstance(parameter, dict) and parameter.keys() <= {"type"} else parameter


def _server(step: Step, name: str, written: Json) -> tuple[JsonObject, JsonObject]:
    server = Server()
    with suppress(ValueError):
        server = Server.model_validate(written)
    is_sse = server.transport == "sse" or (not server.transport and _SPEAKS_SSE.search(server.url))
    if server.url.startswith(("http://", "https://")) and not is_sse and not REFERENCE.search(server.url):
        headers = {
            header: step.text(value) if REFERENCE.search(value) else step.secret(header, value)
            for header, value in server.headers.items()
            if value and header.lower() not in ("content-type", "accept")
        }
        return {"mcp_url": server.url}, headers
    why = "speaks the older SSE protocol" if is_sse else "has no address in the file"
    activity = f"{WHOLE_SERVER}{' '.join(name.split())[:100]}"
    step.lose("needs_mapping", f"The MCP server {activity} {why}. Map it to an address for streamable HTTP.")
    return {"activity": activity}, {}
