"""Which of a file's links can be taken, and which nodes its containers run."""

from collections import defaultdict
from collections.abc import Iterator

from edgewise.formats.building import Losses, given
from edgewise_authoring.formats.dify.flow_nodes import Container, End, LoopEnd, Note
from edgewise_authoring.formats.dify.records import Graph, Link
from edgewise_authoring.formats.dify.step import Settings, Work
from edgewise_core.analysis.graph import reachable_from
from edgewise_core.canvas import ERROR
from edgewise_core.values import JsonObject

_ON_FAILURE = "fail-branch"


def parents_in(graph: Graph, settings: dict[str, Settings], losses: Losses) -> dict[str, str]:
    """A round starts at every node with no incoming edge, so those that Dify never reaches are moved out."""
    parents = {box.id: box.parent for box in graph.nodes if box.parent and box.parent in settings}
    onward = defaultdict(list)
    for link in graph.edges:
        onward[link.source].append(link.target)
    starts = {
        node_id: each.start_node_id
        for node_id, each in settings.items()
        if isinstance(each, Container) and parents.get(each.start_node_id) == node_id
    }
    reached = reachable_from(starts.values(), lambda node_id: onward[node_id])
    for node_id, parent in list(parents.items()):
        if parent in starts and node_id not in reached and not isinstance(settings[node_id], Note):
            losses.add(
                node_id, "unreachable_node", "No link in its container leads to it, so it is now outside."
            )
            del parents[node_id]
    return parents


def edges_of(graph: Graph, work: Work) -> Iterator[JsonObject]:
    seen = set()
    for link in graph.edges:
        source = work.settings.get(link.source)
        if source is None or link.target not in work.settings:
            known = next((end for end in (link.source, link.target) if end in work.settings), None)
            work.losses.add(
                known, "dangling_edge", f"One end of the link {link.source} → {link.target} is gone."
            )
        elif not _can_be_taken(link, source) or work.parents.get(link.source) != work.parents.get(
            link.target
        ):
            work.losses.add(link.source, "edge_never_taken", f"Dify never takes the link to {link.target}.")
        else:
            outcome = ERROR if link.handle == _ON_FAILURE else source.handles() and link.handle
            if (route := (link.source, outcome, link.target)) not in seen:
                seen.add(route)
                yield given(source=link.source, outcome=outcome, target=link.target)


def _can_be_taken(link: Link, source: Settings) -> bool:
    if link.handle == _ON_FAILURE:
        return source.error_strategy == _ON_FAILURE
    handles = source.handles()
    return not isinstance(source, End | LoopEnd | Note) and (handles is None or link.handle in handles)
