"""The parts that nodes and ports can play in an edge."""

from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JSON_TYPES


def is_nominal(port: Port) -> bool:
    return isinstance(port.type, str) and port.type != "any" and port.type not in JSON_TYPES


def may_lead(step: TypedNode) -> bool:
    if step.type.kind == "external":
        return step.ports.node_class != "sink"
    return step.type.kind not in ("end", "exit") and not (
        step.type.kind == "activity" and not step.ports.outputs
    )


def may_follow(step: TypedNode) -> bool:
    return step.type.kind != "entry" and not (
        step.type.kind == "external" and step.ports.node_class == "generator"
    )
