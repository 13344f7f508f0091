from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.expressions import ObjectExpression, SecretExpression, ValueExpression, parts_of
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.models.common import (
    HISTORY,
    IMAGES,
    REASONING,
    SYSTEM,
    USAGE,
    Sampling,
    refuse_repeats,
)
from edgewise_core.nodes.models.tool import TOOL, ToolSource, UsesTools
from edgewise_core.values.model import Name, matching

_HIDDEN_INPUTS = ("fixed_arguments", "mcp_auth")
_RECORDS = {"type": "array", "items": {"type": "object"}}


class AgentTool(ToolSource):
    name: Annotated[
        str,
        matching(
            r"^[A-Za-z0-9_-]{1,64}$",
            "A tool's name has up to 64 letters (a to z), digits, underscores and hyphens",
        ),
    ]
    """What the model calls the activity. An MCP server's tools keep their own names."""
    description: str = ""
    """Tells the model what the activity is for. By default, the catalog's description."""
    only: list[Name] | None = None
    """Which of the activity's inputs the model may set, or which of the server's tools it may call."""


class Agency(Sampling, UsesTools):
    tools: list[AgentTool] = Field(default_factory=list, max_length=128)
    """Each has a name, and an `activity` or an `mcp_url`."""
    max_turns: int = Field(default=10, ge=1, le=100)
    """How often the model is asked. If it still wants a tool the last time, the node fails."""
    max_tool_calls: int = Field(default=50, ge=1, le=1000)
    """How many calls it may make in all."""
    max_result_characters: int = Field(default=50_000, ge=1)
    """A longer result of a tool fails the node, as it would crowd the model's context."""
    stream: bool = True
    """Send the text of each turn to the run's events as it is written."""

    @model_validator(mode="after")
    def _check_tools(self) -> Self:
        refuse_repeats("tools", (tool.name for tool in self.tools))
        return self

    def sources(self) -> Iterator[tuple[str, ToolSource]]:
        yield from ((f"config.tools.{index}", tool) for index, tool in enumerate(self.tools))

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        names = {tool.name for tool in self.tools}
        for port, expression in node.inputs.items():
            place = Place(node.id, f"inputs.{port}")
            if port not in _HIDDEN_INPUTS:
                if any(isinstance(part, SecretExpression) for part in parts_of(expression)):
                    message = f"The model would be shown the secret in the {port} of {node.title}."
                    yield place.error("misplaced_secret", message, "Move it to fixed_arguments or mcp_auth.")
                continue
            match expression:
                case ObjectExpression(object=given) | ValueExpression(value=dict(given)):
                    for name in sorted(given.keys() - names):
                        message = f"The {port} of {node.title} are for {name!r}, which is none of its tools."
                        yield place.error("unknown_tool", message, "Use the name of one of config.tools.")

    def summary(self) -> str:
        return f"Lets a model use {', '.join(tool.name for tool in self.tools)}." if self.tools else ""


AGENT = NodeType(
    "agent",
    "Agent",
    "Lets a language model call tools, turn by turn, until it can answer.",
    "step",
    Agency,
    Ports(
        inputs={
            "prompt": Port(type="string", required=True, description="The task"),
            "system": SYSTEM,
            "context": Port(description="Material for the model to read before the prompt"),
            "history": HISTORY,
            "images": IMAGES,
            "fixed_arguments": Port(
                type="object", description="By tool, arguments that the model can neither see nor set"
            ),
            "mcp_auth": Port(
                type="object", description="By MCP server, a bearer token or an object of headers"
            ),
        },
        outputs={
            "response": Port(type="string", description="The model's final answer"),
            "reasoning": REASONING,
            "tool_calls": Port(type=_RECORDS, description="Each call's tool, arguments, and result or error"),
            "files": TOOL.ports.outputs["files"],
            "usage": USAGE,
        },
    ),
    file_inputs=("images",),
)
