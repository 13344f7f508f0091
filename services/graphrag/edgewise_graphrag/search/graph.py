"""Walks along the edges of one version, or of all workflows at one moment."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from edgewise_graphrag.search.scope import NodeRef, Ref


class Link(NamedTuple):
    ref: Ref
    source: NodeRef
    target: NodeRef
    relation_type: str
    confidence: float

    def reversed(self) -> "Link":
        return self._replace(source=self.target, target=self.source)


def spread(
    links: Iterable[Link],
    starts: Collection[NodeRef],
    depth: int | None = None,
    stops: Collection[NodeRef] = (),
) -> Iterator[tuple[int, Link]]:
    """Each link that can be reached, nearest first, with how many it takes to get to its far end."""
    leaving = defaultdict(list)
    for link in links:
        leaving[link.source].append(link)
    seen, pending = set(starts), deque((start, 0) for start in sorted(starts))
    while pending:
        node, distance = pending.popleft()
        for link in leaving[node] if depth is None or distance < depth else ():
            yield distance + 1, link
            if link.target not in seen and link.target not in stops:
                seen.add(link.target)
                pending.append((link.target, distance + 1))


def between(
    links: list[Link], starts: Collection[NodeRef], ends: Collection[NodeRef]
) -> list[tuple[int, Link]]:
    """The links of every route, with the length of the shortest that has them. The shortest come first.

    It takes two passes however many routes there are.
    """
    onward = {link.ref: (steps, link) for steps, link in spread(links, starts, stops=ends)}
    backward = spread(map(Link.reversed, links), ends, stops=starts)
    found = [
        (onward[link.ref][0] + steps - 1, *onward[link.ref])
        for steps, link in backward
        if link.ref in onward and link.source != link.target
    ]
    return [(length, link) for length, _, link in sorted(found)]
