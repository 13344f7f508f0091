"""Follows a plan to the facts that answer it."""

from sqlmodel import col

from edgewise.models.common import Notice
from edgewise.models.queries import Mention, Plan, SearchType
from edgewise_graphrag.search import walking
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.changes import changes
from edgewise_graphrag.search.linking import link, link_kind
from edgewise_graphrag.search.ranking import search
from edgewise_graphrag.search.scope import REF, Hit, NodeRef, Ref, Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow

_KINDS = {"edges": ["edge"], "entities": ["node"], "workflows": ["workflow"], "all": ["edge", "node"]}


async def follow(scope: Scope, plan: Plan, search_type: SearchType) -> list[Hit]:
    """Notes in the plan what its mentions were linked to, and how the facts were matched."""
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
        return await _containing(scope, plan.mentions, search_type)
    if search_type != "workflows":
        return await _structural(scope, plan, _KINDS[search_type])
    if plan.intent == "list" and not scope.question.relation_type:
        return await _listed(scope, plan, None, ["workflow"])
    first = {hit.ref.workflow_id: hit for hit in reversed(await _structural(scope, plan, _KINDS["all"]))}
    workflows = await facts_at(scope, "workflow", {(workflow_id, "") for workflow_id in first})
    return [
        Hit(Ref.to(row), f"It has a matching {hit.ref.kind}. {hit.reason}", change=hit.change)
        for row in workflows
        if (hit := first[row.workflow_id])
    ]


async def _structural(scope: Scope, plan: Plan, kinds: list[str]) -> list[Hit]:
    linked = []
    for mention in plan.mentions:
        linked.append(await link(scope, mention, in_any_version=plan.intent == "changes"))
        _note(scope, mention, linked[-1])
    if not all(linked):
        return []
    nodes = set().union(*linked)
    match plan.intent:
        case "neighbours":
            return await walking.neighbours(scope, plan, nodes, kinds[0])
        case "path":
            return await walking.path(scope, plan, linked[0], linked[1], kinds[0])
        case "changes":
            return await changes(scope, plan, nodes or None, kinds)
    return await _listed(scope, plan, nodes or None, kinds)


def _note(scope: Scope, mention: Mention, nodes: set[NodeRef]) -> None:
    if not nodes and not mention.absent:
        where = f"Version {scope.version} has no" if scope.workflow_id else "No workflow has a"
        what = mention.text or ", ".join(mention.node_ids)
        scope.warnings.append(Notice(code="unknown_node", message=f"{where} node like {what[:200]!r}."))
    if scope.workflow_id and nodes:
        mention.node_ids = sorted(node_id for _, node_id in nodes)


async def _listed(scope: Scope, plan: Plan, nodes: set[NodeRef] | None, kinds: list[str]) -> list[Hit]:
    """Everything, or the edges whose types do not fit."""
    facts = pick(*REF, FactRow.source, FactRow.target).where(scope.holds)
    if plan.intent == "list":
        kinds = kinds[:1] if scope.question.relation_type else kinds
        query, reason = facts.where(scope.wants(kinds)), "All were asked for."
    else:
        query = facts.where(scope.wants(["edge"]), col(FactRow.is_mismatch).is_(True))
        reason = "What its source gives does not fit what its target needs."
    rows = [
        row
        for row in await scope.fetch(query.order_by(*REF))
        if nodes is None or any((row.workflow_id, key) in nodes for key in (row.key, row.source, row.target))
    ]
    if plan.intent == "mismatches" and kinds == ["node"]:
        rows = list(await facts_at(scope, "node", {(row.workflow_id, row.target) for row in rows}))
        reason = "What it is given does not fit what it needs."
    return [Hit(Ref.to(row), reason) for row in rows]


async def _containing(scope: Scope, mentions: list[Mention], search_type: SearchType) -> list[Hit]:
    """The workflows that have all of the things or, if nodes or edges are asked for, those of the things."""
    everything = await scope.fetch(pick(*REF).where(scope.holds, col(FactRow.kind) == "workflow"))
    sureness = {row.workflow_id: 1.0 for row in everything}
    things: dict[NodeRef, float] = {}
    for mention in mentions:
        nodes = await link_kind(scope, mention)
        _note(scope, mention, set(nodes))
        best = {
            workflow_id: nodes[workflow_id, key] for workflow_id, key in sorted(nodes, key=nodes.__getitem__)
        }
        sureness = {
            workflow_id: so_far * best.get(workflow_id, 1)
            for workflow_id, so_far in sureness.items()
            if (workflow_id in best) != mention.absent
        }
        things |= nodes
    wanted = ", ".join(f"{'no' if each.absent else 'a'} node like {each.text!r}" for each in mentions)
    things = {node: score for node, score in things.items() if node[0] in sureness}
    if search_type == "edges":
        links = await walking.links_in(scope, sureness)
        refs = [link.ref for link in links if link.source in things or link.target in things]
    elif search_type == "entities" or scope.workflow_id:
        refs = list(map(Ref.to, await facts_at(scope, "node", things)))
    else:
        refs = [Ref.to(row) for row in everything if row.workflow_id in sureness]
    hits = (Hit(ref, f"The workflow has {wanted}.", sureness[ref.workflow_id]) for ref in refs)
    return sorted(hits, key=lambda hit: (-hit.score, hit.ref))
