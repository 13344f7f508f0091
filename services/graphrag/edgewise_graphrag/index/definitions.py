"""What an author decided about a node or an edge. Only a change in that is a modification."""

from edgewise_core.canvas import Edge, Node
from edgewise_core.canvas.marks import INPUTS, intact_marks
from edgewise_core.values import JsonObject

_DRAWING = {"position", "style", "width", "height", "measured", "derived", "sorts_as"}


def definition_of(part: Node | Edge) -> JsonObject:
    """Without how it is drawn, and without what the server filled in, which follows from other things."""
    fields = part.model_dump()
    derived = set(intact_marks(fields))
    inputs = {name: bound for name, bound in fields.get("inputs", {}).items() if INPUTS + name not in derived}
    return {name: value for name, value in fields.items() if name not in derived | _DRAWING} | {
        "inputs": inputs
    }
