"""What a node does and how it is set up, in the same terms whichever tool it came from.

A profile is read from the stored node, so a workflow that was imported long ago has one too.
"""

from collections import defaultdict

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import reachable_from
from edgewise_core.canvas import ERROR
from edgewise_platform.profiles import dify, n8n, native
from edgewise_platform.profiles.profile import Profile


def profiles_in(flow: Flow) -> dict[str, Profile]:
    profiles = {node_id: Profile() for node_id in flow.nodes}
    for node in flow.nodes.values():
        for source in (n8n,) if n8n.recognises(node.node) else (native, dify):
            source.describe(node, profiles[node.id])
    for edge in flow.canvas.edges:
        if edge.outcome == ERROR:
            profiles[edge.source].features.add("error_handling")
        if n8n.lends_a_model(flow.nodes[edge.source].node):
            profiles[edge.target].models |= profiles[edge.source].models
    for node_id in _in_loops(flow, {node_id for node_id, each in profiles.items() if "loop" in each.does}):
        profiles[node_id].features.add("in_loop")
    return profiles


def _in_loops(flow: Flow, loops: set[str]) -> set[str]:
    """Those in a container, and those on a route from a loop back to it, as other tools draw it."""
    found = {node_id for node_id, container in flow.level_of.items() if container}
    leaving, entering = defaultdict(list), defaultdict(list)
    for edge in flow.canvas.edges:
        leaving[edge.source].append(edge.target)
        entering[edge.target].append(edge.source)
    for loop in loops:
        found |= (
            reachable_from([loop], leaving.__getitem__) & reachable_from([loop], entering.__getitem__)
        ) - {loop}
    return found
