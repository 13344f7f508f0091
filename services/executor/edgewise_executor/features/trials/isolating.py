"""Turns one node into a canvas of its own, which reads the caller's literals."""

from edgewise.models.trials import TrialRequest
from edgewise_core.canvas import Canvas, Contract, Node
from edgewise_core.changes.editing.rewriting import rewrite_node
from edgewise_core.nodes.end import END
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Path

_KEPT = {"id", "type", "label", "config", "inputs", "timeout_seconds", "ports"}


def isolated(request: TrialRequest) -> Canvas:
    """Its inputs are the request's `values`. The state stays the state, as a node may assign to it."""
    state = dict(schemas.properties(schemas.inline_refs(request.state or {})))

    def to_literal(path: Path) -> Path:
        if path.root != "state":
            # A path may go on past a given value, as `input.born.year` does in a formula.
            starts = (Path(path.root, path.parts[:n]) for n in range(len(path.parts), -1, -1))
            given = next((each for each in starts if str(each) in request.values), path)
            return Path("input", (str(given), *path.parts[len(given.parts) :]))
        field: JsonObject = state.setdefault(path.head, {})
        if (whole := str(Path.of("state", path.head))) in request.values:
            state[path.head] = field | {"default": request.values[whole]}
        return path

    node = Node.model_validate(rewrite_node(request.node.model_dump(include=_KEPT), to_literal))
    contract = Contract(
        input={"type": "object", "properties": request.types, "additionalProperties": True},
        state={"type": "object", "properties": state},
    )
    if node.type == END.name:  # any outcome will do, as there is no workflow to declare it
        contract = contract.model_copy(update={"outcomes": [str(node.config.get("outcome", "ok"))]})
    return Canvas(contract=contract, nodes=[node])
