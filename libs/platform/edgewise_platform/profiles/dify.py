"""What the settings that an import from Dify kept add to a profile."""

from edgewise_core.nodes.catalog import TypedNode
from edgewise_platform.profiles.profile import Profile, settings_in, spelt

TOOL_IN_FILE = "tool_in_file"
"""In a node's `data`: the provider and the tool that its file named, where an import put one of our types."""


def describe(node: TypedNode, profile: Profile) -> None:
    config = node.node.config
    if node.node.ports is not None:
        if isinstance(provider := config.get("provider_name"), str):
            profile.services.add(spelt(provider.rpartition("/")[2]))
        for name, value in settings_in(config.get("agent_parameters")):
            if name == "model":
                profile.add_model(value)
    if isinstance(tool := (node.node.data or {}).get(TOOL_IN_FILE), str):
        # Its author drew a step of that service, and no request.
        profile.services.add(spelt(tool.partition(".")[0]))
        profile.does.discard("call_http")
        profile.methods.clear()
    profile.add_makers()
