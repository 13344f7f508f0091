"""Opens the sources that nodes name, and is the handler of the tool node."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import asdict, replace

from edgewise_core.nodes.api_operation import BODY
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.models.tool import ToolSource, ToolUse
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.values import Json, as_text
from edgewise_executor.effects.call import EffectCall, Handler
from edgewise_executor.effects.tools.activity import Activity
from edgewise_executor.effects.tools.source import Source
from edgewise_executor.store.files.store import Files
from edgewise_platform.egress.rule import EgressRule
from edgewise_platform.llm.loading import load


class Toolbox:
    def __init__(self, handler_of: Callable[[TypedNode], Handler], rule: EgressRule, files: Files) -> None:
        self._handler_of = handler_of
        self._rule = rule
        self._files = files

    async def open(self, call: EffectCall, source: ToolSource, auth: Json) -> Source:
        if source.mcp_url is None:
            node = call.flow.catalog.resolve(source.as_node(call.node.id))
            return Activity(node, self._handler_of(node))
        await call.secrets.permit(source.mcp_url, auth)
        await load("edgewise_executor.effects.tools.mcp_server")
        from edgewise_executor.effects.tools.mcp_server import McpServer  # noqa: PLC0415

        return McpServer(source.mcp_url, auth, self._rule, self._files)


async def tool(toolbox: Toolbox, call: EffectCall) -> Finished:
    config = call.config(ToolUse)
    async with aclosing(await toolbox.open(call, config, call.inputs.get("mcp_auth"))) as source:
        used = await source.use(
            call, config.tool or config.activity or "", call.inputs.get("arguments") or {}
        )
    if config.activity and operation_of(call.flow.catalog.resolve(config.as_node(call.node.id)).type):
        used = replace(used, text=as_text(used.result[BODY]))
    return Finished(asdict(used))
