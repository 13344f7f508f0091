"""What the settings that an import from Dify kept add to a profile."""

from edgewise_core.nodes.catalog import TypedNode
from edgewise_platform.profiles.profile import Profile, settings_in, spelt


def describe(node: TypedNode, profile: Profile) -> None:
    config = node.node.config
    if node.node.ports is not None:
        if isinstance(provider := config.get("provider_name"), str):
            profile.services.add(spelt(provider.rpartition("/")[2]))
        for name, value in settings_in(config.get("agent_parameters")):
            if name == "model":
                profile.add_model(value)
    profile.add_makers()
