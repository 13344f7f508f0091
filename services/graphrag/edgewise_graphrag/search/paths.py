"""Lists the routes between nodes of one version."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from edgewise.models.queries import Route, Routes
from edgewise_graphrag.search.graph import Link, spread
from edgewise_graphrag.search.scope import NodeRef

_MOST_ROUTES = 20
_MOST_STEPS = 2000
"""For each source. A dense graph has more routes than could ever be listed."""


def routes_to(target: NodeRef, sources: Iterable[NodeRef], links: list[Link], max_depth: int) -> list[Routes]:
    remaining, leaving = {target: 0}, defaultdict(list)
    for steps, link in spread(map(Link.reversed, links), [target], max_depth):
        remaining.setdefault(link.target, steps)
        leaving[link.target].append(link.reversed())  # nearest to the target first

    def trails(trail: list[Link], node: NodeRef, length: int) -> Iterator[list[Link] | None]:
        """Those of exactly this length that visit no node twice, and None for each step on the way."""
        yield trail if node == target and not length else None
        for link in leaving[node] if node != target else ():
            if remaining[link.target] >= length:
                break
            if link.target != node and all(link.target != earlier.source for earlier in trail):
                yield from trails([*trail, link], link.target, length - 1)

    found = []
    for source in dict.fromkeys(sources):
        if source in remaining and source != target:
            steps_taken = (
                each
                for length in range(remaining[source], max_depth + 1)
                for each in trails([], source, length)
            )
            routes = list(map(_route, islice(filter(None, islice(steps_taken, _MOST_STEPS)), _MOST_ROUTES)))
            found.append(
                Routes(
                    source_id=source[1],
                    target_id=target[1],
                    path_count=len(routes),
                    shortest_distance=remaining[source],
                    paths_found=routes,
                )
            )
    return found


def _route(trail: list[Link]) -> Route:
    return Route(
        node_ids=[trail[0].source[1], *(link.target[1] for link in trail)],
        relation_types=[link.relation_type for link in trail],
        distance=len(trail),
        total_confidence=round(math.prod(link.confidence for link in trail), 4),
    )
