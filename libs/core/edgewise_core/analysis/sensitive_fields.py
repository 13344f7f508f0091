"""The fields that an author has marked `x-sensitive`."""

from edgewise_core.canvas import Canvas
from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.values import JsonObject
from edgewise_core.values.sensitive import Marks, by_field, declared_in


def marked_in_contract(canvas: Canvas) -> Marks:
    """Under `input`, `state` and `output`."""
    return marked_in_schemas(vars(canvas.contract))


def marked_in_schemas(contract: JsonObject) -> Marks:
    return by_field((root, declared_in(contract.get(root))) for root in ("input", "state", "output"))


def marked_inputs(node: TypedNode) -> Marks:
    """Those of a sub-workflow are its contract's."""
    return not isinstance(node.config, Call) and _marked(node.ports.inputs)


def marked_outputs(node: TypedNode) -> Marks:
    """An agent may repeat whatever its tools give."""
    if any(_marked(tool.ports.outputs) for tool in node.tools):
        return True
    return not isinstance(node.config, Call) and _marked(node.ports.outputs)


def _marked(ports: dict[str, Port]) -> Marks:
    return by_field((name, declared_in(port.type)) for name, port in ports.items())
