"""`knowledge_retrieval`. Knowledge bases are graphrag's, so it is asked, with the rights of a viewer."""

import asyncio
import time
from http import HTTPStatus

from edgewise.errors import Refused
from edgewise.models.knowledge import Passages
from edgewise.transport import Transport, route
from edgewise_core.nodes.data.knowledge import Retrieval
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import JsonObject, NodeFailure, TransientFailure
from edgewise_core.values.wire import as_plain
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.database import searchable
from edgewise_platform.web.callers import Caller

_LONGEST_QUERY = 4000
_BETWEEN_PASSAGES = "\n\n---\n\n"
_RESTART_SECONDS = 20
_ASK_AGAIN_SECONDS = 0.5


async def knowledge_retrieval(graphrag: Transport, internal_secret: str, call: EffectCall) -> Finished:
    config, query = call.config(Retrieval), searchable(call.inputs["query"]).strip()
    if len(query) > _LONGEST_QUERY:
        message = (
            f"The query has {len(query):,} characters, and a search takes {_LONGEST_QUERY:,}. Shorten it."
        )
        raise NodeFailure("limit_exceeded", message)
    body = {"query": query} | config.model_dump(include={"mode", "top_k", "threshold"})
    viewer = Caller(tenant_id=call.tenant_id, user=f"run:{call.run_id}", role="viewer")
    headers, passages = viewer.headers(internal_secret), []
    for base in dict.fromkeys(config.knowledge_base_ids) if query else ():
        found = await _search(graphrag, base, body, headers)
        for warning in found.warnings:  # it was not searched as the node asks
            raise TransientFailure(warning.code, f"{warning.message} To accept that, set the mode fulltext.")
        passages += found.results
    best = sorted(passages, key=lambda passage: -passage.score)[: config.top_k]
    return Finished(
        {
            "results": as_plain(best),
            "context": _BETWEEN_PASSAGES.join(passage.content for passage in best),
            "total_found": len(best),
        }
    )


async def _search(graphrag: Transport, base: str, body: JsonObject, headers: dict[str, str]) -> Passages:
    """Waits out a restart, so that a node with no `retry` does not fail for the installation's own sake."""
    path, deadline = route("knowledge-bases", base, "search"), time.monotonic() + _RESTART_SECONDS
    while True:
        try:
            return await graphrag.call(Passages, "POST", path, body, headers=headers)
        except Refused as refusal:
            if refusal.status != HTTPStatus.SERVICE_UNAVAILABLE or time.monotonic() > deadline:
                kind = TransientFailure if refusal.status >= HTTPStatus.INTERNAL_SERVER_ERROR else NodeFailure
                raise kind(refusal.code, refusal.problem.detail) from None
        await asyncio.sleep(_ASK_AGAIN_SECONDS)
