"""Routes between nodes, along the edges of one version."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from edgewise.models.queries import Route, Routes
from edgewise_core.values import JsonObject

_MOST_ROUTES = 20
_MOST_STEPS = 20_000
"""A dense graph has more routes than could ever be listed."""


def routes_to(target: str, sources: Iterable[str], edges: list[JsonObject], max_depth: int) -> list[Routes]:
    incoming: dict[str, list[JsonObject]] = defaultdict(list)
    for edge in edges:
        incoming[edge["target_node_id"]].append(edge)
    found: dict[str, list[Route]] = {source: [] for source in sources if source != target}
    for trail in islice(_trails(target, incoming, max_depth), _MOST_STEPS):
        routes = found.get(trail[0]["source_node_id"])
        if routes is not None and len(routes) < _MOST_ROUTES:
            routes.append(
                Route(
                    node_ids=[*(edge["source_node_id"] for edge in trail), target],
                    relation_types=[edge["relation_type"] for edge in trail],
                    distance=len(trail),
                    total_confidence=round(math.prod(edge["confidence"] for edge in trail), 4),
                )
            )
    return [
        Routes(
            source_id=source,
            target_id=target,
            path_count=len(routes),
            shortest_distance=routes[0].distance,
            paths_found=routes,
        )
        for source, routes in found.items()
        if routes
    ]


def _trails(target: str, incoming: dict[str, list[JsonObject]], max_depth: int) -> Iterator[list[JsonObject]]:
    """Every run of edges that ends at the target and visits no node twice, shortest first."""
    todo: deque[tuple[str, list[JsonObject]]] = deque([(target, [])])
    while todo:
        first, trail = todo.popleft()
        visited = {first, *(edge["target_node_id"] for edge in trail)}
        for edge in incoming[first] if len(trail) < max_depth else ():
            if edge["source_node_id"] not in visited:
                todo.append((edge["source_node_id"], [edge, *trail]))
                yield todo[-1][1]
