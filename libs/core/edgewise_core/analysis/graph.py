"""Order and ancestry in a directed graph.

Sets of nodes are integers with one bit per node, so that ancestry stays cheap on thousands of nodes.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeAlias

NodeSet: TypeAlias = int
Level: TypeAlias = str | None
"""The inside of a container, by its id; or (None) the top of a canvas."""
Link: TypeAlias = tuple[str, str]


class Graph:
    def __init__(
        self, node_ids: Iterable[str], links: Iterable[Link], sort_keys: Mapping[str, str] | None = None
    ) -> None:
        self.children: dict[str, list[str]] = {node_id: [] for node_id in sorted(node_ids)}
        for source, target in sorted(set(links)):
            self.children[source].append(target)

        self.back_links = _back_links(self.children)
        """The links that close a cycle. The rest of the graph is described as if they were absent."""
        for source, target in self.back_links:
            self.children[source].remove(target)

        self.order = _topological_order(self.children, sort_keys or {})
        """Topological, with ties by id: the one fixed order of writes and of a run's path."""
        self.rank = {node_id: rank for rank, node_id in enumerate(self.order)}
        self.parents: dict[str, list[str]] = {node_id: [] for node_id in self.order}
        self.ancestors: dict[str, NodeSet] = dict.fromkeys(self.order, 0)
        for node_id in self.order:
            lineage = self.ancestors[node_id] | self.bit(node_id)
            for child in self.children[node_id]:
                self.parents[child].append(node_id)
                self.ancestors[child] |= lineage

    @cached_property
    def onward(self) -> dict[str, NodeSet]:
        """By node: itself and its descendants."""
        onward: dict[str, NodeSet] = {}
        for node_id in reversed(self.order):
            onward[node_id] = self.bit(node_id)
            for child in self.children[node_id]:
                onward[node_id] |= onward[child]
        return onward

    def bit(self, node_id: str) -> NodeSet:
        return 1 << self.rank[node_id]

    def set_of(self, node_ids: Iterable[str]) -> NodeSet:
        nodes = 0
        for node_id in node_ids:
            nodes |= self.bit(node_id)
        return nodes

    def members(self, nodes: NodeSet) -> Iterator[str]:
        """In the fixed order."""
        while nodes:
            lowest = nodes & -nodes
            yield self.order[lowest.bit_length() - 1]
            nodes ^= lowest


def reachable_from(starts: Iterable[str], onward: Callable[[str], Iterable[str]]) -> set[str]:
    """The starts and all that they lead to, for links that are not a Graph's and may form cycles."""
    found, pending = set(), list(starts)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += onward(name)
    return found


def _in_degrees(children: Mapping[str, list[str]]) -> Counter[str]:
    return Counter(child for targets in children.values() for child in targets)


def _back_links(children: Mapping[str, list[str]]) -> set[Link]:
    """A depth-first search, from the roots first, so that the link blamed is the one that leads back."""
    found: set[Link] = set()
    on_trail: dict[str, bool] = {}
    in_degrees = _in_degrees(children)
    for root in sorted(children, key=lambda node_id: in_degrees[node_id] > 0):
        if root in on_trail:
            continue
        on_trail[root] = True
        trail = [(root, iter(children[root]))]
        while trail:
            node_id, unvisited = trail[-1]
            child = next(unvisited, None)
            if child is None:
                on_trail[node_id] = False
                trail.pop()
            elif child not in on_trail:
                on_trail[child] = True
                trail.append((child, iter(children[child])))
            elif on_trail[child]:
                found.add((node_id, child))
    return found


def _topological_order(children: Mapping[str, list[str]], sort_keys: Mapping[str, str]) -> list[str]:
    waiting_for = _in_degrees(children)
    ready = sorted(
        (sort_keys.get(node_id, node_id), node_id) for node_id in children if not waiting_for[node_id]
    )
    order = []
    while ready:
        order.append(heapq.heappop(ready)[1])
        for child in children[order[-1]]:
            waiting_for[child] -= 1
            if not waiting_for[child]:
                heapq.heappush(ready, (sort_keys.get(child, child), child))
    return order
