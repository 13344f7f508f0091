"""Rules about containers and what is in them."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.topology import DEEPEST_LEVEL
from edgewise_core.canvas.diagnostics import Diagnostic, Place


def parents(flow: Flow) -> Iterator[Diagnostic]:
    for node in flow.canvas.nodes:
        if node.parent is None or flow.level_of[node.id] is not None:
            continue
        place, parent = Place(node.id, "parent"), flow.nodes.get(node.parent)
        if parent and parent.type.kind == "container":
            message = (
                f"The containers around {node.title} hold each other, or are more than {DEEPEST_LEVEL} deep."
            )
            yield place.error("nested_too_deep", message, "Move one of them out.")
        else:
            message = f"The parent of {node.title}, {node.parent!r}, is not a container."
            yield place.error("not_a_container", message, "Name an iteration or a loop, or no parent.")


def contents(flow: Flow) -> Iterator[Diagnostic]:
    for step in flow.steps:
        place, kind, is_inside = Place(step.id), step.type.kind, flow.level_of[step.id] is not None
        if kind == "container" and step.id not in flow.steps_in:
            yield place.error(
                "empty_container", f"{step.title} is empty.", "Put a node inside it, or remove it."
            )
        elif kind in ("entry", "end") and is_inside:
            remedy = "A round starts and ends by itself; to stop early, use an exit."
            yield place.error("misplaced_node", f"{step.title} cannot be inside a container.", remedy)
        elif kind == "exit" and not is_inside:
            yield place.error(
                "misplaced_node",
                f"{step.title} is an exit, but is not inside a loop or an iteration.",
                "Move it into one, or use an end node.",
            )


def borders(flow: Flow) -> Iterator[Diagnostic]:
    for edge in flow.canvas.edges:
        if edge.orders and flow.level_of[edge.source] != flow.level_of[edge.target]:
            source, target = flow.nodes[edge.source].title, flow.nodes[edge.target].title
            yield Place.of_edge(edge).error(
                "edge_crosses_container",
                f"{source} and {target} are not in the same container.",
                "Connect the container itself. The nodes inside it can read every node that runs before it.",
            )


RULES = (parents, contents, borders)
