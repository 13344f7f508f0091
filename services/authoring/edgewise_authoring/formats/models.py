"""Gives imported nodes the models that there are here, and lists each change."""

from collections.abc import Mapping
from dataclasses import replace

from edgewise.formats.format import Translation
from edgewise.models.workflows import Loss
from edgewise_core.canvas import Node
from edgewise_platform.default_model import DEFAULT
from edgewise_platform.profiles.native import MODEL_IN_FILE


def with_our_models(translation: Translation, ours: Mapping[str, str]) -> Translation:
    """`ours` has, by our name for each model, its server's."""
    by_served_name = {served: name for name, served in reversed(list(ours.items()))}
    losses = list(translation.losses)

    def mapped(node: Node) -> Node:
        theirs = node.config.get("model")
        if node.ports or not isinstance(theirs, str) or theirs in ours or theirs == DEFAULT:
            return node
        if node.type == "media_generation" and theirs not in by_served_name:  # the default is for chat
            message = f"There is no model {theirs!r} here. Add it, or name another that can do this."
            losses.append(Loss(node_id=node.id, code="needs_mapping", message=message))
            return node
        name = by_served_name.get(theirs, DEFAULT)
        message = f"There is no model named {theirs!r} here, so the node asks the one named {name!r}."
        losses.append(Loss(node_id=node.id, code="model_mapped", message=message))
        kept = (node.data or {}) | {MODEL_IN_FILE: theirs} if name == DEFAULT else node.data
        return node.model_copy(update={"config": node.config | {"model": name}, "data": kept})

    nodes = list(map(mapped, translation.canvas.nodes))
    return replace(translation, canvas=translation.canvas.model_copy(update={"nodes": nodes}), losses=losses)
