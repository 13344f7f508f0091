"""Turns a page of hits into results."""

from pydantic import TypeAdapter
from sqlalchemy import and_, func, literal, tuple_
from sqlmodel import col

from edgewise.models.queries import Result
from edgewise_graphrag.search.scope import REF, Hit, Ref, Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow
from edgewise_platform.versions import VERSIONS

_RESULT: TypeAdapter[Result] = TypeAdapter(Result)


async def results_of(scope: Scope, hits: list[Hit]) -> list[Result]:
    if not hits:
        return []
    facts = pick(*REF, FactRow.detail, FactRow.valid_from).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id).in_({hit.ref.workflow_id for hit in hits}),
        tuple_(*REF).in_([hit.ref for hit in hits]),
    )
    rows = {Ref.to(row): row for row in await scope.fetch(facts)}
    origins = await _origins(scope, {hit.ref.workflow_id for hit in hits})
    results = []
    for hit in hits:
        if hit.ref not in rows or hit.ref.workflow_id not in origins:
            continue  # the index is being rebuilt
        version, tags = origins[hit.ref.workflow_id]
        if hit.change and hit.ref.kind != "workflow":
            version = hit.change.version - (hit.change.action == "removed")
        found = {
            "kind": hit.ref.kind,
            "id": hit.ref.key or hit.ref.workflow_id,
            "workflow_id": hit.ref.workflow_id,
            "version": version,
            "similarity_score": round(hit.score, 4),
            "created_at": rows[hit.ref].valid_from,
            "metadata": {"source": f"canvas://{hit.ref.workflow_id}:v{version}", "tags": tags},
            "reasoning": hit.reason if scope.question.include_reasoning else None,
            "change": hit.change,
        }
        results.append(_RESULT.validate_python(rows[hit.ref].detail | found))
    return results


async def _origins(scope: Scope, workflow_ids: set[str]) -> dict[str, tuple[int, list[str]]]:
    """By workflow: the version that was searched, and its tags then."""
    is_its_own = and_(VERSIONS.c.tenant_id == scope.tenant_id, VERSIONS.c.workflow_id == FactRow.workflow_id)
    then = pick(func.max(VERSIONS.c.version)).where(is_its_own, VERSIONS.c.created_at <= scope.moment)
    version = literal(scope.version) if scope.workflow_id else then.scalar_subquery()
    query = pick(FactRow.workflow_id, version, FactRow.detail).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id).in_(workflow_ids),
        col(FactRow.kind) == "workflow",
        scope.is_current,
    )
    return {workflow_id: (number, detail["tags"]) for workflow_id, number, detail in await scope.fetch(query)}
