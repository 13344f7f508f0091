"""Answers questions about neighbours and paths."""

from collections.abc import Collection

from sqlalchemy import Text, any_, literal
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise.models.queries import Plan
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.graph import Link, between, spread
from edgewise_graphrag.search.scope import REF, Hit, NodeRef, Ref, Scope
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow


async def links_in(scope: Scope, workflow_ids: Collection[str]) -> list[Link]:
    """The edges that pass the question's filters."""
    columns = (FactRow.source, FactRow.target, FactRow.relation_type, FactRow.confidence)
    query = pick(*REF, *columns).where(
        scope.holds,
        scope.wants(["edge"]),
        col(FactRow.workflow_id) == any_(literal(list(workflow_ids), ARRAY(Text))),
    )
    return [
        Link(
            Ref.to(row),
            (row.workflow_id, row.source),
            (row.workflow_id, row.target),
            row.relation_type,
            row.confidence,
        )
        for row in await scope.fetch(query.order_by(*REF))
    ]


async def neighbours(scope: Scope, plan: Plan, nodes: set[NodeRef], kind: str) -> list[Hit]:
    links = await links_in(scope, {workflow_id for workflow_id, _ in nodes})
    subject = " or ".join(mention.text or ", ".join(mention.node_ids) for mention in plan.mentions)
    found = []
    for direction, ways in (("upstream", list(map(Link.reversed, links))), ("downstream", links)):
        if plan.direction in (direction, "both"):
            found += [
                (
                    steps,
                    link,
                    f"It is {'directly' if steps == 1 else f'{steps} edges'} {direction} of {subject}.",
                )
                for steps, link in spread(ways, nodes, plan.depth)
            ]
    found.sort(key=lambda each: each[0])
    if kind == "node":
        return await _node_hits(scope, [(link.target, reason) for _, link, reason in found])
    return _first_of_each([Hit(link.ref, reason) for _, link, reason in found])


async def path(scope: Scope, plan: Plan, starts: set[NodeRef], ends: set[NodeRef], kind: str) -> list[Hit]:
    shared = {workflow_id for workflow_id, _ in starts} & {workflow_id for workflow_id, _ in ends}
    links = await links_in(scope, shared)
    ways = [(starts, ends)] * (plan.direction != "upstream") + [(ends, starts)] * (
        plan.direction != "downstream"
    )
    routes = filter(None, (between(links, *way) for way in ways))
    # In a cycle each end leads to the other, and the shorter way is the one that is meant.
    found = [
        (link, f"It is on a route of {length} {'edge' if length == 1 else 'edges'} between the two.")
        for length, link in min(routes, key=lambda route: route[0][0], default=[])
    ]
    if kind == "node":
        return await _node_hits(
            scope, [(end, why) for link, why in found for end in (link.source, link.target)]
        )
    return [Hit(link.ref, reason) for link, reason in found]


async def _node_hits(scope: Scope, nodes: list[tuple[NodeRef, str]]) -> list[Hit]:
    rows = await facts_at(scope, "node", {node for node, _ in nodes})
    refs = {(row.workflow_id, row.key): Ref.to(row) for row in rows}
    return _first_of_each([Hit(refs[node], reason) for node, reason in nodes if node in refs])


def _first_of_each(hits: list[Hit]) -> list[Hit]:
    first: dict[Ref, Hit] = {}
    for hit in hits:
        first.setdefault(hit.ref, hit)
    return list(first.values())
