"""Turns a page of hits into results."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import tuple_
from sqlmodel import col

from edgewise.models.queries import FactRollout, Result, WorkflowResult
from edgewise_graphrag.index.definitions import definitions_in, shown_changes
from edgewise_graphrag.search.rules import add_rules
from edgewise_graphrag.search.scope import REF, Hit, Ref, Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow
from edgewise_platform.rollouts import ROLLOUTS

_RESULT: TypeAdapter[Result] = TypeAdapter(Result)


class Origin(NamedTuple):
    """A workflow, as it was searched."""

    name: str
    tags: list[str]
    version: int
    live_version: int | None


async def results_of(scope: Scope, hits: list[Hit]) -> list[Result]:
    if not hits:
        return []
    facts = pick(*REF, FactRow.detail, FactRow.valid_from).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id).in_({hit.ref.workflow_id for hit in hits}),
        tuple_(*REF).in_([hit.ref for hit in hits]),
    )
    rows = {Ref.to(row): row for row in await scope.fetch(facts)}
    origins = await origins_of(scope, {hit.ref.workflow_id for hit in hits})
    await _add_old_and_new(scope, hits)
    results = []
    for hit in hits:
        if hit.ref not in rows or not (origin := origins.get(hit.ref.workflow_id)):
            continue  # the index is being rebuilt
        version = hit.version or origin.version
        found = {
            "kind": hit.ref.kind,
            "id": hit.ref.key or hit.ref.workflow_id,
            "workflow_id": hit.ref.workflow_id,
            "workflow_name": origin.name,
            "version": version,
            "is_draft": version != origin.live_version and "publication" not in hit.extra,
            "similarity_score": round(hit.score, 4),
            "created_at": rows[hit.ref].valid_from,
            "metadata": {"source": f"canvas://{hit.ref.workflow_id}:v{version}", "tags": origin.tags},
            "reasoning": hit.reason if scope.question.include_reasoning else None,
            "change": hit.change,
        }
        results.append(_RESULT.validate_python(rows[hit.ref].detail | found | dict(hit.extra)))
    await add_rules(scope, results)
    await _add_rollouts(scope, results)
    return results


async def _add_rollouts(scope: Scope, results: list[Result]) -> None:
    wholes = [each for each in results if isinstance(each, WorkflowResult) and not (each.change or each.run)]
    query = pick(ROLLOUTS.c.workflow_id, ROLLOUTS.c.live_version, *ROLLOUTS.c[*FactRollout.model_fields])
    query = query.where(scope.is_on_trial, ROLLOUTS.c.workflow_id.in_({each.id for each in wholes}))
    trials = {row.workflow_id: row for row in await scope.fetch(query)} if wholes else {}
    for each in wholes:
        if (row := trials.get(each.id)) and (not each.publication or each.version == row.live_version):
            each.rollout = FactRollout.model_validate(row, from_attributes=True)


async def origins_of(scope: Scope, workflow_ids: Collection[str]) -> dict[str, Origin]:
    if not workflow_ids:
        return {}
    versions = scope.latest_version(col(FactRow.workflow_id)), scope.live_version(col(FactRow.workflow_id))
    query = pick(FactRow.workflow_id, FactRow.detail, *versions).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id).in_(workflow_ids),
        col(FactRow.kind) == "workflow",
        scope.sees(FactRow, with_others=True),
    )
    return {
        workflow_id: Origin(
            detail["name"] or workflow_id, detail["tags"], live if scope.is_live else latest, live
        )
        for workflow_id, detail, latest, live in await scope.fetch(query)
    }


async def _add_old_and_new(scope: Scope, hits: list[Hit]) -> None:
    """They are read from the versions, so that the index need not hold settings."""
    by_version = defaultdict(list)
    for hit in hits:
        if hit.change and hit.change.action == "modified" and hit.change.version == hit.ref.from_version:
            by_version[hit.ref.workflow_id, hit.change.version].append(
                ((hit.ref.kind, hit.ref.key), hit.change)
            )
    for (workflow_id, version), changes in by_version.items():
        async with scope.parts.database.session() as session:
            canvases = [
                await scope.parts.versions.canvas(session, scope.tenant_id, workflow_id, number)
                for number in (version - 1, version)
            ]
        places = {place for place, _ in changes}
        old, new = [await asyncio.to_thread(definitions_in, canvas, places) for canvas in canvases]
        for place, change in changes:
            if place in old and place in new:
                change.fields = await asyncio.to_thread(shown_changes, old[place], new[place])
