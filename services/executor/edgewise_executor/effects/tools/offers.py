"""An agent's tools as its model sees them: under names that it can call, and without the fixed arguments."""

import re
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass
from functools import partial
from urllib.parse import parse_qsl

from edgewise_core.nodes.models.agent import Agency, AgentTool
from edgewise_core.values import Json, JsonObject, NodeFailure, preview, schemas
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.tools.source import Source, ToolResult
from edgewise_executor.effects.tools.toolbox import Toolbox
from edgewise_platform.llm import Tool

_LONGEST_NAME = 64


@dataclass(frozen=True, slots=True)
class Offer:
    shown: Tool
    source: Source
    name: str
    """In its source."""
    fixed: JsonObject
    allowed: list[str] | None
    """The arguments that the model may set. None for any."""

    async def use(self, call: EffectCall, arguments: JsonObject) -> ToolResult:
        if self.allowed is not None and (others := arguments.keys() - {*self.allowed, *self.fixed}):
            raise NodeFailure("invalid_arguments", f"The tool takes no argument {preview(min(others))}.")
        # A request's query is added to that of its URL, and many servers take the last of two values.
        chosen = {name: value for name, value in arguments.items() if name not in self.fixed}
        if twice := _query_keys(chosen) & _query_keys(self.fixed):
            raise NodeFailure("invalid_arguments", f"The query parameter {preview(min(twice))} is fixed.")
        return await self.source.use(call, self.name, arguments | self.fixed)


def _query_keys(arguments: JsonObject) -> set[str]:
    """As the most lenient servers read them, to which `ID` and `id[]` are `id`."""
    url, query = arguments.get("url"), arguments.get("query")
    in_url = url.partition("#")[0].partition("?")[2] if isinstance(url, str) else ""
    keys = [key for key, _ in parse_qsl(in_url, keep_blank_values=True)]
    keys += query if isinstance(query, dict) else ()
    return {re.sub(r"\[\d*\]$", "", key.strip()).casefold() for key in keys}


async def open_offers(toolbox: Toolbox, call: EffectCall, stack: AsyncExitStack) -> dict[str, Offer]:
    offers: dict[str, Offer] = {}
    for entry in call.config(Agency).tools:
        source = await toolbox.open(call, entry, (call.inputs.get("mcp_auth") or {}).get(entry.name))
        stack.push_async_callback(source.aclose)
        fixed = (call.inputs.get("fixed_arguments") or {}).get(entry.name) or {}
        if not isinstance(fixed, dict):
            raise NodeFailure("wrong_type", f"The fixed_arguments of {entry.name} should be an object.")
        if entry.activity:
            [tool] = await source.tools()
            shown = Tool(
                _free(entry.name, offers),
                entry.description or tool.description,
                _open_part(tool, fixed, entry.only),
            )
            offers[shown.name] = Offer(shown, source, entry.name, fixed, entry.only)
            continue
        # Stored, so that the turns before and after a restart speak of the same tools.
        listing = await call.once(f"tools of {entry.name}", partial(_listing, source))
        for tool in _chosen(entry, listing, fixed):
            own = {name: fixed[name] for name in schemas.property_names(tool.parameters) if name in fixed}
            shown = Tool(_free(tool.name, offers), tool.description, _open_part(tool, own, None))
            offers[shown.name] = Offer(shown, source, tool.name, own, None)
    return offers


async def _listing(source: Source) -> Json:
    return [asdict(tool) for tool in await source.tools()]


def _chosen(entry: AgentTool, listing: list[JsonObject], fixed: JsonObject) -> list[Tool]:
    if missing := set(entry.only or ()) - {tool["name"] for tool in listing}:
        raise NodeFailure("unknown_tool", f"The MCP server {entry.name} has no tool {min(missing)!r}.")
    tools = [Tool(**tool) for tool in listing if entry.only is None or tool["name"] in entry.only]
    # After a typo, the model would be free to set the argument that was meant to be fixed.
    if unused := fixed.keys() - {name for tool in tools for name in schemas.property_names(tool.parameters)}:
        raise NodeFailure("invalid_arguments", f"No tool of {entry.name} takes the fixed {min(unused)!r}.")
    return tools


def _free(name: str, taken: dict[str, Offer]) -> str:
    """A name of the kind that model servers accept, which no other tool has."""
    base = free = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME] or "tool"
    number = 1
    while free in taken:
        number += 1
        free = f"{base[: _LONGEST_NAME - len(str(number)) - 1]}_{number}"
    return free


def _open_part(tool: Tool, fixed: JsonObject, allowed: list[str] | None) -> JsonObject:
    """`allowed` may name an argument that the schema does not, as a code node takes any."""
    declared = schemas.properties(tool.parameters)
    names = [name for name in (declared if allowed is None else allowed) if name not in fixed]
    return tool.parameters | {
        "properties": {name: declared.get(name, {}) for name in names},
        "required": [name for name in names if name in schemas.required(tool.parameters)],
    }
