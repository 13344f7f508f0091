from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from edgewise_core.canvas import Node
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model, Name
from edgewise_core.values.urls import WebUrl


class ToolSource(Model):
    activity: Name | None = None
    """A type from the catalog: an activity, or another node that makes a call, such as `http_request`."""
    settings: JsonObject = Field(default_factory=dict)
    """The `config` of that type."""
    mcp_url: WebUrl | None = None
    """Instead of an activity: the address of an MCP server that speaks streamable HTTP."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.activity is None) == (self.mcp_url is None):
            raise ValueError("Set either activity or mcp_url")
        if self.mcp_url and self.settings:
            raise ValueError("An MCP server takes no settings")
        return self

    def as_node(self, node_id: str) -> Node:
        """The activity, as if it stood in the place of the node that calls it."""
        return Node(id=node_id, type=self.activity or "", config=self.settings)


class UsesTools(Config):
    def sources(self) -> Iterator[tuple[str, ToolSource]]:
        """Each with the field that holds it."""
        yield from ()


class ToolUse(ToolSource, UsesTools):
    tool: Name | None = None
    """Which of the MCP server's tools to call."""

    @model_validator(mode="after")
    def _check_tool(self) -> Self:
        if (self.tool is None) != (self.mcp_url is None):
            raise ValueError("Set tool together with mcp_url, to name one of that server's tools")
        return self

    def sources(self) -> Iterator[tuple[str, ToolSource]]:
        yield "config", self

    def ports(self, declared: Ports) -> Ports:
        inputs = declared.inputs if self.mcp_url else {"arguments": declared.inputs["arguments"]}
        return Ports(inputs=inputs, outputs=declared.outputs)

    def summary(self) -> str:
        return f"Calls the tool {self.activity or self.tool}."


TOOL = NodeType(
    "tool",
    "Tool",
    "Calls one tool: an activity from the catalog, or a tool of an MCP server.",
    "step",
    ToolUse,
    Ports(
        inputs={
            "arguments": Port(type="object", description="The tool's arguments, or the activity's inputs"),
            "mcp_auth": Port(
                type={"type": ["string", "object"]},
                description="For the MCP server: a bearer token, or an object of headers",
            ),
        },
        outputs={
            "result": Port(description="The activity's outputs, or the tool's structured result or its text"),
            "text": Port(type="string", description="The result as text"),
            "files": Port(
                type={"type": "array", "items": {"type": "object"}},
                description="Pictures and other files that an MCP tool gave",
            ),
        },
    ),
)
