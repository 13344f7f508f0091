"""Each published workflow as a tool, typed by its contract."""

from mcp import types

from edgewise import Client
from edgewise.models.runs import Run
from edgewise.models.workflows import Workflow
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.running import start_run
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.data.code import CODE
from edgewise_core.values import JsonObject
from edgewise_platform.marked_numbers import marked

PREFIX = "run_"


async def published_tools(client: Client) -> list[types.Tool]:
    live = [summary async for summary in client.list_workflows() if summary.published_version]
    return [_as_tool(*await _answering(client, each.workflow_id)) for each in live]


async def _answering(client: Client, workflow_id: str) -> list[Workflow]:
    """The live version, and the canary if there is one."""
    live = await client.get_workflow(workflow_id, published=True, unseen=True)
    if not (live.rollout and live.rollout.share):
        return [live]
    return [live, await client.get_workflow(workflow_id, version=live.rollout.version, unseen=True)]


async def run_published(bench: Bench, name: str, inputs: JsonObject) -> Run:
    workflow_id = name.removeprefix(PREFIX)
    live, *canary = answering = await _answering(bench.client, workflow_id)
    if not all(_only_computes(each.canvas) for each in answering):
        bench.consent.refuse_runs()
    return await start_run(bench.client, workflow_id, inputs=inputs, version=None if canary else live.version)


def _only_computes(canvas: Canvas) -> bool:
    """Then a real run does no more than a dry one."""
    return all(
        node.type is CODE or not (node.is_effect or node.type.kind == "call")
        for node in map(Catalog().resolve, canvas.nodes)
    )


def _as_tool(workflow: Workflow, *canary: Workflow) -> types.Tool:
    canvas = workflow.canvas
    # With an id of its own, the schema's references still lead into it. An unfinished run has no output.
    declared = (
        {"$id": f"urn:edgewise:{each.workflow_id}:{each.version}:output"}
        | marked(each.canvas.contract.output or {})
        for each in (workflow, *canary)
    )
    output = {"anyOf": [*declared, {"type": "null"}]}
    return types.Tool(
        name=PREFIX + workflow.workflow_id,
        title=canvas.name or None,
        description=f"Runs the workflow {canvas.name or workflow.workflow_id}. {canvas.description}".strip(),
        input_schema={"properties": {}} | marked(canvas.contract.input or {}) | {"type": "object"},
        output_schema={
            "type": "object",
            "properties": {"id": {"type": "string"}, "status": {"type": "string"}, "output": output},
            "required": ["id", "status", "output"],
        },
    )
