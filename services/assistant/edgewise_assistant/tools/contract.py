"""The tools for a workflow's variables and output."""

from edgewise.models.editing import AuthoringInventory, Edited
from edgewise.transport import given as stated
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.editing import Forcing
from edgewise_assistant.tools.flowchart import RESULT, Constraints, OutputType, Variable, VariableType
from edgewise_assistant.tools.tool import Editing, OnWorkflow, Tool
from edgewise_assistant.tools.variables import Variables, schema_for, variable_schema
from edgewise_core.canvas import Canvas
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.model import Name


class NewVariable(Variable, Editing):
    required: bool = True


class AtNode(OnWorkflow):
    node_id: Name | None = None


class VariableChange(Constraints, Editing):
    name: Name
    new_name: Name | None = None
    new_type: VariableType | None = None
    required: bool | None = None


class VariableRemoval(Forcing):
    name: Name


class Output(Editing):
    name: Name
    type: OutputType
    description: str | None = None


async def add_workflow_variable(bench: Bench, given: NewVariable) -> Edited:
    """Adds an input that each run is given. Calculations and subprocesses declare their own variables."""
    operation = {"op": "add_variable", "name": given.name, "required": given.required}
    schema = variable_schema(given.type, given)
    return await bench.edit(given.workflow_id, given.base_version, [operation | {"schema": schema}])


async def list_workflow_variables(bench: Bench, given: AtNode) -> AuthoringInventory:
    """The inputs, the derived variables (state) and the output. With node_id, all that node can read."""
    return await bench.client.get_inventory(given.workflow_id, node_id=given.node_id)


async def modify_workflow_variable(bench: Bench, given: VariableChange) -> Edited:
    """Changes a variable. A new name is carried to everything that uses it."""

    async def plan(canvas: Canvas) -> list[JsonObject]:
        path, before = Variables(canvas.contract).declared(given.name)
        variable, schema = (
            {"scope": path.root, "name": path.head},
            variable_schema(given.new_type, given, before),
        )
        operations: list[JsonObject] = [
            {
                "op": "update_variable",
                **variable,
                "schema": None if schema == before else schema,
                "required": given.required,
            }
        ]
        if given.new_name not in (None, path.head):
            operations.append({"op": "rename_variable", **variable, "new_name": given.new_name})
        return operations

    return await bench.edit_as_read(given.workflow_id, given.base_version, plan)


async def remove_workflow_variable(bench: Bench, given: VariableRemoval) -> Edited:
    """Removes a variable. If nodes use it, the refusal names them."""

    async def plan(canvas: Canvas) -> list[JsonObject]:
        path, _ = Variables(canvas.contract).declared(given.name)
        return [{"op": "remove_variable", "scope": path.root, "name": path.head}]

    return await bench.edit_as_read(given.workflow_id, given.base_version, plan, force=given.force)


async def set_workflow_output(bench: Bench, given: Output) -> Edited:
    """Sets the type of what the ends give, which a run has as `result`. The name becomes its title.

    If the workflow has an output field of this name, that field is set instead.
    """

    async def plan(canvas: Canvas) -> list[JsonObject]:
        declared = schemas.property_names(canvas.contract.output or {})
        field = given.name if given.name in declared else RESULT
        title = None if field == given.name else given.name
        operation = {
            "op": "update_variable" if field in declared else "add_variable",
            "scope": "output",
            "name": field,
            "schema": schema_for(given.type) | stated(title=title, description=given.description),
        }
        return [operation]

    # An end that no longer fits is a diagnostic, for the next edit to mend.
    return await bench.edit_as_read(given.workflow_id, given.base_version, plan, force=True)


TOOLS = [
    Tool(add_workflow_variable, aliases=("add_workflow_input",)),
    Tool(list_workflow_variables, read_only=True),
    Tool(modify_workflow_variable, aliases=("modify_workflow_input",)),
    Tool(remove_workflow_variable, aliases=("remove_workflow_input",)),
    Tool(set_workflow_output),
]
