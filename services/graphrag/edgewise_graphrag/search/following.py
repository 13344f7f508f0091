"""Follows a plan to the facts that answer it."""

from edgewise.models.queries import Mention, Plan, SearchType
from edgewise.models.selections import Selection
from edgewise_graphrag.search import walking
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.linking import link, note_unknown
from edgewise_graphrag.search.ranking import search
from edgewise_graphrag.search.scope import Hit, NodeRef, Page, Ref, Scope
from edgewise_graphrag.search.supposing import what_if
from edgewise_graphrag.selecting.evaluating import evaluate
from edgewise_graphrag.selecting.projecting import projected

_KINDS = {"edges": ["edge"], "entities": ["node"], "workflows": ["workflow"], "all": ["edge", "node"]}


async def follow(
    scope: Scope, plan: Plan, selection: Selection | None, search_type: SearchType, offset: int
) -> Page:
    """Notes in the plan what its mentions were linked to, and how the facts were matched."""
    plan.matched_by = "graph"
    if selection:
        wanted = projected(selection, search_type, is_of_one_workflow=scope.workflow_id is not None)
        reason = "It meets every condition of the plan."
        return await evaluate(scope, wanted, offset, reason, by_workflow=search_type == "workflows")
    found = await (_searched if plan.intent == "search" else _walked)(scope, plan, search_type)
    return Page(found[offset : offset + scope.question.top_k], len(found))


async def _searched(scope: Scope, plan: Plan, search_type: SearchType) -> list[Hit]:
    for mention in plan.mentions:
        await _linked(scope, mention)
    extra = ["workflow"] if search_type == "all" and not scope.workflow_id else []
    hits, is_by_meaning = await search(
        scope, _KINDS[search_type] + extra, [each.text for each in plan.mentions]
    )
    plan.matched_by = "meaning" if is_by_meaning else "words"
    return hits


async def _walked(scope: Scope, plan: Plan, search_type: SearchType) -> list[Hit]:
    kind = "node" if search_type == "entities" else "edge"
    linked = [await _linked(scope, mention) for mention in plan.mentions]
    if not all(linked):
        return []
    if plan.intent == "what_if":
        hits = await what_if(scope, plan, kind, with_tables=search_type != "edges")
    elif plan.intent == "path":
        hits = await walking.path(scope, plan, linked[0], linked[1], kind)
    else:
        hits = await walking.neighbours(scope, plan, set().union(*linked), kind)
    if search_type != "workflows":
        return hits
    first = {hit.ref.workflow_id: hit for hit in reversed(hits)}
    workflows = await facts_at(scope, "workflow", {(workflow_id, "") for workflow_id in first})
    return [Hit(Ref.to(row), f"It has a matching edge. {first[row.workflow_id].reason}") for row in workflows]


async def _linked(scope: Scope, mention: Mention) -> set[NodeRef]:
    nodes = await link(scope, mention)
    if not nodes:
        note_unknown(scope, mention.text or ", ".join(mention.node_ids))
    elif scope.workflow_id:
        mention.node_ids = sorted(node_id for _, node_id in nodes)
    return nodes
