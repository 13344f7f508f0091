from edgewise_core.canvas import Canvas, Node
from edgewise_core.nodes.answer import ANSWER, ANSWER_FIELD
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.nodes.end import END
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.model import WorkflowId


class Call(Config):
    workflow_id: WorkflowId
    """The workflow to run: its published version, else its latest if it has no checks."""


SUB_WORKFLOW = NodeType(
    "sub_workflow",
    "Sub-workflow",
    "Runs another workflow. Its inputs, outputs and outcomes are those of that workflow's contract.",
    "call",
    Call,
    takes_any_input=True,
    gives_any_output=True,
    fixed_outcomes=None,
)


def callee_of(node: Node) -> str | None:
    workflow_id = node.config.get("workflow_id")
    is_call = node.type == SUB_WORKFLOW.name and node.ports is None
    return workflow_id if is_call and isinstance(workflow_id, str) else None


def callees(canvas: Canvas) -> set[str]:
    return {workflow_id for node in canvas.nodes if (workflow_id := callee_of(node))}


def output_of(canvas: Canvas) -> JsonObject:
    """The schema of what a workflow gives: what its contract declares, and whatever else it binds."""
    declared, bound = schemas.inline_refs(canvas.contract.output or {}), canvas.contract.output_bindings
    ends = [node.inputs for node in canvas.nodes if node.type == END.name]
    given: JsonObject = {name: {} for fields in (*ends, bound) for name in fields}
    always = {name for name in given if name in bound or all(name in fields for fields in ends)}
    if any(node.type == ANSWER.name for node in canvas.nodes):
        given.setdefault(ANSWER_FIELD, {"type": "string"})
    return {
        "properties": given | schemas.properties(declared),
        "required": sorted(always | schemas.required(declared)),
    }
