"""Answers questions about neighbours and paths.

Over a library a walk may be long, so edges are read in batches and walked off the event loop.
"""

import asyncio
import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Text, any_, literal
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise.models.queries import Direction, Plan
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.graph import Link, between, spread
from edgewise_graphrag.search.scope import REF, Hit, NodeRef, Ref, Scope
from edgewise_graphrag.sql import Record, pick
from edgewise_graphrag.tables import FactRow

_WORKFLOWS_AT_ONCE = 100


async def links_in(scope: Scope, workflow_ids: Collection[str]) -> list[Link]:
    """The edges that pass the question's filters."""
    columns = (FactRow.source, FactRow.target, FactRow.relation_type, FactRow.confidence)
    edges = pick(*REF, *columns).where(scope.holds, scope.wants(["edge"])).order_by(*REF)
    ordered, links = sorted(workflow_ids), list[Link]()
    for start in range(0, len(ordered), _WORKFLOWS_AT_ONCE):
        batch = literal(ordered[start : start + _WORKFLOWS_AT_ONCE], ARRAY(Text))
        links += map(_link, await scope.fetch(edges.where(col(FactRow.workflow_id) == any_(batch))))
    return links


def _link(row: Record) -> Link:
    ends = (row.workflow_id, row.source), (row.workflow_id, row.target)
    return Link(Ref.to(row), *ends, row.relation_type, row.confidence)


async def neighbours(scope: Scope, plan: Plan, nodes: set[NodeRef], kind: str) -> list[Hit]:
    links = await links_in(scope, {workflow_id for workflow_id, _ in nodes})
    found = await asyncio.to_thread(_around, links, nodes, plan)
    if kind == "node":
        return await _node_hits(scope, [(link.target, reason) for link, reason in found])
    return await asyncio.to_thread(_first_of_each, (Hit(link.ref, reason) for link, reason in found))


def _around(links: list[Link], nodes: set[NodeRef], plan: Plan) -> list[tuple[Link, str]]:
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
    return [(link, reason) for _, link, reason in sorted(found, key=lambda each: each[0])]


async def path(scope: Scope, plan: Plan, starts: set[NodeRef], ends: set[NodeRef], kind: str) -> list[Hit]:
    shared = {workflow_id for workflow_id, _ in starts} & {workflow_id for workflow_id, _ in ends}
    links = await links_in(scope, shared)
    way = await asyncio.to_thread(way_between, links, starts, ends, plan.direction)
    found = (
        (link, f"It is on a route of {length} {'edge' if length == 1 else 'edges'} between the two.")
        for length, link in way.links
    )
    if kind == "node":
        return await _node_hits(
            scope, [(end, why) for link, why in found for end in (link.source, link.target)]
        )
    return await asyncio.to_thread(_first_of_each, (Hit(link.ref, reason) for link, reason in found))


class Way(NamedTuple):
    sources: set[NodeRef]
    targets: set[NodeRef]
    links: list[tuple[int, Link]]
    """As `between` gives them."""


def way_between(links: list[Link], starts: set[NodeRef], ends: set[NodeRef], direction: Direction) -> Way:
    """In a cycle each end leads to the other, and the shorter way is the one that is meant."""
    tried = [(starts, ends)] * (direction != "upstream") + [(ends, starts)] * (direction != "downstream")
    ways = (Way(sources, targets, between(links, sources, targets)) for sources, targets in tried)
    return min(ways, key=lambda way: way.links[0][0] if way.links else math.inf)


async def _node_hits(scope: Scope, nodes: list[tuple[NodeRef, str]]) -> list[Hit]:
    rows = await facts_at(scope, "node", {node for node, _ in nodes})

    def hits() -> list[Hit]:
        refs = {(row.workflow_id, row.key): Ref.to(row) for row in rows}
        return _first_of_each(Hit(refs[node], reason) for node, reason in nodes if node in refs)

    return await asyncio.to_thread(hits)


def _first_of_each(hits: Iterable[Hit]) -> list[Hit]:
    first: dict[Ref, Hit] = {}
    for hit in hits:
        first.setdefault(hit.ref, hit)
    return list(first.values())
