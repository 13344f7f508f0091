"""From a question to its reply."""

import asyncio
import time
from contextlib import suppress

from pydantic import TypeAdapter

from edgewise.models.common import FieldError, Notice
from edgewise.models.queries import (
    Answer,
    EdgeResult,
    LibraryQuery,
    Plan,
    Result,
    Routes,
    WorkflowQuery,
)
from edgewise_graphrag.index import backlog
from edgewise_graphrag.index.facts import in_words
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.search.paths import routes_to
from edgewise_graphrag.search.retrieval import Extent, Match, Meaning, best_matches, edges_within, provenance
from edgewise_graphrag.tables import CursorRow
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.callers import Caller

_KINDS = {
    "edges": ("edge",),
    "entities": ("node",),
    "workflows": ("workflow",),
    "all": ("edge", "node", "workflow"),
}
_RESULT: TypeAdapter[Result] = TypeAdapter(Result)
_MODEL_WAIT_SECONDS = 15
_INDEX_WAIT_SECONDS = 5


async def ask_workflow(parts: Parts, caller: Caller, workflow_id: str, question: WorkflowQuery) -> Answer:
    started, tenant_id = time.perf_counter(), caller.tenant_id
    async with parts.database.session() as session:
        head = await parts.versions.head(session, tenant_id, workflow_id)
        version = await parts.versions.choose(session, tenant_id, head, question.version, question.as_of)
        if question.target_node_id:
            canvas = await parts.versions.canvas(session, tenant_id, workflow_id, version)
            if all(node.id != question.target_node_id for node in canvas.nodes):
                error = FieldError(pointer="/target_node_id", detail=f"Version {version} has no such node")
                raise Invalid.fields("invalid_request", [error])
    await _wait_for_model(parts)
    indexed, searchable = await _progress(parts, caller, workflow_id)
    if searchable < version:  # so that a client reads its own write
        await parts.indexer.catch_up(tenant_id, workflow_id, _INDEX_WAIT_SECONDS)
        indexed, searchable = await _progress(parts, caller, workflow_id)

    extent = Extent(tenant_id, workflow_id, min(version, indexed))
    kinds = tuple(kind for kind in _KINDS[question.search_type] if kind != "workflow")
    answer = await _search(parts, extent, question, kinds)
    answer.workflow_id, answer.version, answer.indexed_version = workflow_id, version, indexed
    if searchable < version:
        message = f"Version {version} is still being indexed, so results may be missing. Ask again shortly."
        answer.warnings.append(Notice(code="index_behind", message=message))
    if question.find_paths and answer.results:
        answer.paths = await _paths(parts, extent, question, answer.results)
    return _timed(answer, started)


async def ask_library(parts: Parts, caller: Caller, question: LibraryQuery) -> Answer:
    started = time.perf_counter()
    await _wait_for_model(parts)
    async with parts.database.session() as session:
        pending = (await backlog.status(session, caller.tenant_id, parts.embedder)).pending
    answer = await _search(
        parts, Extent(caller.tenant_id, moment=question.as_of), question, _KINDS[question.search_type]
    )
    if pending:
        message = f"Versions still being indexed: {pending:,}. Results may be missing; ask again shortly."
        answer.warnings.append(Notice(code="index_behind", message=message))
    return _timed(answer, started)


def _timed(answer: Answer, started: float) -> Answer:
    answer.execution_time_ms = round(1000 * (time.perf_counter() - started), 1)
    return answer


async def _wait_for_model(parts: Parts) -> None:
    """Only just after the start: a download that drags on does not slow every query."""
    with suppress(TimeoutError):
        await asyncio.wait_for(parts.embedder.has_tried.wait(), _MODEL_WAIT_SECONDS)
    parts.embedder.has_tried.set()


async def _progress(parts: Parts, caller: Caller, workflow_id: str) -> tuple[int, int]:
    """The newest version whose facts are stored, and the newest that is as searchable as it can be."""
    async with parts.database.session() as session:
        cursor = await session.get(CursorRow, (caller.tenant_id, workflow_id))
    if cursor is None:
        return 0, 0
    embedded = cursor.embedded_version if cursor.embedded_by == parts.embedder.name else 0
    return cursor.version, embedded if parts.embedder.is_ready else cursor.version


async def _search(
    parts: Parts, extent: Extent, question: WorkflowQuery | LibraryQuery, kinds: tuple[str, ...]
) -> Answer:
    embedder, meaning, warnings = parts.embedder, None, []
    if embedder.is_ready:
        meaning = Meaning(embedder.name, (await embedder.embed([in_words(question.query)]))[0])
    else:
        cause = embedder.status.error or "it is still loading"
        message = f"Matched by words only, as the embedding model {embedder.name} is not available: {cause}"
        warnings.append(Notice(code="embedding_model_unavailable", message=message))
    async with parts.database.session() as session:
        matches, total = await best_matches(session, extent, question, kinds, meaning)
        origins = await provenance(session, extent, {match.fact.workflow_id for match in matches})
    return Answer(
        query=question.query,
        search_type=question.search_type,
        plan=Plan(matched_by="meaning" if meaning else "words"),
        results=[
            _result(match, *origins[match.fact.workflow_id], explained=question.include_reasoning)
            for match in matches
            if match.fact.workflow_id in origins  # unless it was archived between the two statements
        ],
        total_count=total,
        has_more=total > len(matches),
        ranking_profile=question.ranking_profile,
        execution_time_ms=0,
        warnings=warnings,
    )


def _result(match: Match, version: int, tags: list[str], *, explained: bool) -> Result:
    fact = match.fact
    why = (
        f"Its description is close to the question in meaning (cosine similarity {match.score:.2f})."
        if match.is_by_meaning
        else f"Its description has {match.score:.0%} of the question's words."
    )
    return _RESULT.validate_python(
        fact.detail
        | {
            "kind": fact.kind,
            "id": fact.key or fact.workflow_id,
            "workflow_id": fact.workflow_id,
            "version": version,
            "similarity_score": round(match.score, 4),
            "created_at": fact.valid_from,
            "metadata": {"source": f"canvas://{fact.workflow_id}:v{version}", "tags": tags},
            "reasoning": why if explained else None,
        }
    )


async def _paths(
    parts: Parts, extent: Extent, question: WorkflowQuery, results: list[Result]
) -> list[Routes]:
    best = results[0]
    target = question.target_node_id or (best.target_node_id if isinstance(best, EdgeResult) else best.id)
    sources = [result.source_node_id if isinstance(result, EdgeResult) else result.id for result in results]
    async with parts.database.session() as session:
        edges = [fact.detail for fact in await edges_within(session, extent, question)]
    return await asyncio.to_thread(routes_to, target, sources, edges, question.max_path_depth)
