"""What a node does and how it is set up, in the same terms whichever tool it came from.

A profile is read from the stored node, so a workflow that was imported long ago has one too.
"""

from edgewise_core.analysis.flow import Flow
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
    return profiles
