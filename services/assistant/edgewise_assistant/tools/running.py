"""The tools that check, run and export a workflow."""

from uuid import UUID

from pydantic import Field

from edgewise import Client
from edgewise.models.common import Body, Reply
from edgewise.models.editing import Validation
from edgewise.models.runs import Run
from edgewise.transport import route
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.tool import OnVersion, Tool
from edgewise_core.values import Json, JsonObject
from edgewise_platform.refusals import Invalid


class Execution(OnVersion):
    input_values: JsonObject = Field(default_factory=dict)
    """By the inputs' names."""
    dry_run: bool | None = None
    """Call nothing outside and ask nobody: such nodes give made-up results. On if real runs are barred."""


class OnRun(Body):
    run_id: UUID = Field(strict=False)


class Source(Reply):
    workflow_id: str
    code: str


async def start_run(client: Client, workflow_id: str, **body: Json) -> Run:
    """Unlike `client.run` it replies when the API does, so that a long run holds up no caller."""
    return await client.call(Run, "POST", route("workflows", workflow_id, "runs"), body)


async def validate_workflow(bench: Bench, given: OnVersion) -> Validation:
    """Everything that stops a workflow from running, each with a remedy, and the warnings."""
    return await bench.client.validate(given.workflow_id, version=given.version)


async def execute_workflow(bench: Bench, given: Execution) -> Run:
    """Runs a version, by default the latest, even if another is published.

    Replies with the run once it ends or waits for a person, or after 30 seconds.
    """
    if given.dry_run is False:
        bench.consent.refuse_runs()
    is_dry = given.dry_run or not bench.consent.runs
    version = given.version or (await bench.client.get_workflow(given.workflow_id, unseen=True)).version
    if not given.dry_run:
        await _refuse_unless_passing(bench.client, given.workflow_id, version)
    return await start_run(
        bench.client, given.workflow_id, inputs=given.input_values, version=version, dry_run=is_dry
    )


async def _refuse_unless_passing(client: Client, workflow_id: str, version: int) -> None:
    checks = await client.get_checks(workflow_id)
    if (checks.rules or checks.cases) and version != (
        await client.get_workflow(workflow_id, unseen=True)
    ).published_version:
        report = await client.check(workflow_id, version)
        if not report.passed:
            detail = (
                f"Version {version} of {workflow_id} does not pass its checks. Mend it, or make a dry run."
            )
            raise Invalid("checks_failed", detail, report=report.model_dump(mode="json"))


async def get_run(bench: Bench, given: OnRun) -> Run:
    """How a run stands now."""
    return await bench.client.get_run(given.run_id)


async def compile_python(bench: Bench, given: OnVersion) -> Source:
    """A workflow as one Python module, whose run(inputs) returns its output."""
    code = await bench.client.export(given.workflow_id, "python", version=given.version)
    return Source(workflow_id=given.workflow_id, code=code)


TOOLS = [
    Tool(validate_workflow, read_only=True),
    Tool(execute_workflow),
    Tool(get_run, read_only=True),
    Tool(compile_python, read_only=True),
]
