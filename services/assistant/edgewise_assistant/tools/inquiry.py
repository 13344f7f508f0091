"""The tools that ask about workflows, their history and their runs. Each gives one page at a time."""

from pydantic import Field

from edgewise.models.common import Body, Label, Page, Prose, Reply, VersionNumber
from edgewise.models.history import Changelog, Publications
from edgewise.models.queries import Answer, SearchType
from edgewise.models.runs import RunError, RunStatus
from edgewise.transport import given as stated
from edgewise.transport import route
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.tool import OnVersion, OnWorkflow, Tool
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.model import WorkflowId

_MOST_STEPS = 100
_LONGEST_TITLE = 60
_LONGEST_DESCRIPTION = 500


class Paging(Body):
    limit: int = Field(default=20, ge=1, le=1000)
    cursor: Prose | None = None
    """The next_cursor of the page before."""


class Question(Body):
    query: Prose = ""
    plan: JsonObject | None = None
    """Instead of a query: the plan of an earlier reply, changed or not."""
    workflow_id: WorkflowId | None = None
    search_type: SearchType | None = None
    version: VersionNumber | None = None
    as_of: Label | None = None
    """A date or an RFC 3339 time."""
    top_k: int = 10
    cursor: Prose | None = None


class History(Paging, OnWorkflow):
    after_version: VersionNumber | None = None


class Publishings(Paging, OnWorkflow):
    pass


class Runs(Paging, OnWorkflow):
    status: RunStatus | None = None
    version: VersionNumber | None = None


class RunLine(Reply):
    id: str
    version: int
    status: str
    outcome: str | None
    error: RunError | None
    started_at: str
    finished_at: str | None
    dry_run: bool


class Summary(Reply):
    workflow_id: str
    name: str
    description: str
    version: int
    latest_version: int
    published_version: int | None
    inputs: list[str]
    step_count: int
    steps: list[str]
    """The first hundred, each with the steps that it leads to."""


async def query_workflows(bench: Bench, given: Question) -> Answer:
    """Answers a question in plain words about one workflow or all.

    It knows steps, settings, order, callers, where a field goes, changes, what is live, runs, and what
    happens for an input. `reading` says how it was understood.
    """
    path = route("workflows", given.workflow_id, "query") if given.workflow_id else "/query"
    body = given.model_dump(exclude={"workflow_id"}, exclude_none=True)
    return await bench.client.call(Answer, "POST", path, body)


async def summarize_workflow(bench: Bench, given: OnVersion) -> Summary:
    """A workflow's steps and their order, without their settings. Far shorter than get_current_workflow."""
    workflow = await bench.client.get_workflow(given.workflow_id, version=given.version, unseen=True)
    canvas = workflow.canvas
    steps = [node for node in canvas.nodes if node.type != "comment"]
    titles = {node.id: node.title[:_LONGEST_TITLE] for node in canvas.nodes}
    onward: dict[str, list[str]] = {node.id: [] for node in canvas.nodes}
    for edge in canvas.edges:
        onward[edge.source].append(titles[edge.target] + (f" on {edge.outcome}" if edge.outcome else ""))
    lines = (
        f"{titles[node.id]} ({node.type.rpartition('.')[2]})"
        + (f" -> {', '.join(onward[node.id])}" if onward[node.id] else "")
        for node in steps[:_MOST_STEPS]
    )
    return Summary(
        **workflow.model_dump(include={"workflow_id", "version", "latest_version", "published_version"}),
        name=canvas.name,
        description=canvas.description[:_LONGEST_DESCRIPTION],
        inputs=list(schemas.properties(schemas.inline_refs(canvas.contract.input or {}))),
        step_count=len(steps),
        steps=list(lines),
    )


async def list_changes(bench: Bench, given: History) -> Changelog:
    """Who saved each version, when and why. Oldest first."""
    return await bench.client.call(Changelog, "GET", _path(given, "changelog"), params=_filters(given))


async def list_publications(bench: Bench, given: Publishings) -> Publications:
    """Who made which version live, and when. Oldest first."""
    return await bench.client.call(Publications, "GET", _path(given, "publications"), params=_filters(given))


async def list_runs(bench: Bench, given: Runs) -> Page[RunLine]:
    """A workflow's runs, newest first. get_run has their inputs and outputs."""
    reply = await bench.client.send("GET", _path(given, "runs"), params=_filters(given))
    return Page[RunLine].model_validate_json(reply.content)


def _path(given: OnWorkflow, part: str) -> str:
    return route("workflows", given.workflow_id, part)


def _filters(given: OnWorkflow) -> JsonObject:
    return stated(**given.model_dump(exclude={"workflow_id"}))


TOOLS = [
    Tool(action, read_only=True)
    for action in (query_workflows, summarize_workflow, list_changes, list_publications, list_runs)
]
