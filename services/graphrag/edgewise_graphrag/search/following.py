"""Follows a plan to the facts that answer it."""

import asyncio
import math
from collections.abc import Iterable

from sqlmodel import col

from edgewise.models.common import Notice
from edgewise.models.queries import Mention, Plan, SearchType
from edgewise_graphrag.search import walking
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.changes import changes
from edgewise_graphrag.search.linking import link, link_kind
from edgewise_graphrag.search.listing import Listing, Page, everything, mismatches
from edgewise_graphrag.search.ranking import search
from edgewise_graphrag.search.scope import REF, Hit, NodeRef, Ref, Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow

_KINDS = {"edges": ["edge"], "entities": ["node"], "workflows": ["workflow"], "all": ["edge", "node"]}


async def follow(scope: Scope, plan: Plan, search_type: SearchType, offset: int) -> Page:
    """Notes in the plan what its mentions were linked to, and how the facts were matched."""
    found, size = await _found(scope, plan, search_type), scope.question.top_k
    if isinstance(found, Listing):
        return await found.page(offset, size)
    return Page(found[offset : offset + size], len(found))


async def _found(scope: Scope, plan: Plan, search_type: SearchType) -> list[Hit] | Listing:
    if plan.intent == "search":
        for mention in plan.mentions:
            _note(scope, mention, await link(scope, mention))
        extra = ["workflow"] if search_type == "all" and not scope.workflow_id else []
        hits, is_by_meaning = await search(
            scope, _KINDS[search_type] + extra, [each.text for each in plan.mentions]
        )
        plan.matched_by = "meaning" if is_by_meaning else "words"
        return hits
    plan.matched_by = "graph"
    if plan.intent == "containing":
        return await _containing(scope, plan, search_type)
    if search_type != "workflows":
        return await _structural(scope, plan, _KINDS[search_type])
    if plan.intent == "list" and not scope.question.relation_type:
        return everything(scope, [], ["workflow"])
    found = await _structural(scope, plan, _KINDS["all"])
    hits = await found.first_of_each_workflow() if isinstance(found, Listing) else found
    first = {hit.ref.workflow_id: hit for hit in reversed(hits)}
    workflows = await facts_at(scope, "workflow", {(workflow_id, "") for workflow_id in first})
    return [
        Hit(Ref.to(row), f"It has a matching {hit.ref.kind}. {hit.reason}", change=hit.change)
        for row in workflows
        if (hit := first[row.workflow_id])
    ]


async def _structural(scope: Scope, plan: Plan, kinds: list[str]) -> list[Hit] | Listing:
    linked = []
    for mention in plan.mentions:
        linked.append(await link(scope, mention, in_any_version=plan.intent == "changes"))
        _note(scope, mention, linked[-1])
    if not all(linked):
        return []
    match plan.intent:
        case "neighbours":
            return await walking.neighbours(scope, plan, set().union(*linked), kinds[0])
        case "path":
            return await walking.path(scope, plan, linked[0], linked[1], kinds[0])
        case "changes":
            return changes(scope, plan, linked, kinds)
        case "mismatches":
            return mismatches(scope, linked, kinds[0])
    return everything(scope, linked, kinds)


def _note(scope: Scope, mention: Mention, nodes: set[NodeRef]) -> None:
    if not nodes and not mention.absent:
        where = f"Version {scope.version} has no" if scope.workflow_id else "No workflow has a"
        what = mention.text or ", ".join(mention.node_ids)
        scope.warnings.append(Notice(code="unknown_node", message=f"{where} node like {what[:200]!r}."))
    if scope.workflow_id and nodes:
        mention.node_ids = sorted(node_id for _, node_id in nodes)


async def _containing(scope: Scope, plan: Plan, search_type: SearchType) -> list[Hit]:
    """The workflows that have the things or, if nodes or edges are asked for, those of the things."""
    workflows = await scope.fetch(pick(*REF).where(scope.holds, col(FactRow.kind) == "workflow"))
    things: dict[NodeRef, float] = {}
    having: list[dict[str, float]] = []
    for mention in plan.mentions:
        nodes = await link_kind(scope, mention)
        _note(scope, mention, set(nodes))
        if mention.absent:
            excluded = {workflow_id for workflow_id, _ in nodes}
            workflows = [row for row in workflows if row.workflow_id not in excluded]
        else:
            things |= nodes
            having.append({node[0]: nodes[node] for node in sorted(nodes, key=nodes.__getitem__)})
    combined = max if plan.needs == "any" and having else math.prod
    sureness = {
        row.workflow_id: score
        for row in workflows
        if (score := combined([best.get(row.workflow_id, 0.0) for best in having]))
    }
    present = (f"a node like {each.text!r}" for each in plan.mentions if not each.absent)
    absent = (f"no node like {each.text!r}" for each in plan.mentions if each.absent)
    wanted = ", ".join(filter(None, [(" or " if plan.needs == "any" else ", ").join(present), *absent]))
    things = {node: score for node, score in things.items() if node[0] in sureness}
    refs: Iterable[Ref]
    if search_type == "edges":
        links = await walking.links_in(scope, sureness)
        refs = (link.ref for link in links if link.source in things or link.target in things)
    elif search_type == "entities" or scope.workflow_id:
        refs = map(Ref.to, await facts_at(scope, "node", things))
    else:
        refs = [Ref.to(row) for row in workflows if row.workflow_id in sureness]
    hits = (Hit(ref, f"The workflow has {wanted}.", sureness[ref.workflow_id]) for ref in refs)
    return await asyncio.to_thread(lambda: sorted(hits, key=lambda hit: (-hit.score, hit.ref)))
