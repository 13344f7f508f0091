"""The tools that make, find, read and publish workflows."""

from collections import Counter

from pydantic import Field

from edgewise.models.catalog import CatalogEntry
from edgewise.models.common import Body, Page, Prose, Reply, VersionNumber
from edgewise.models.editing import Edited
from edgewise.models.history import Diff, Publication
from edgewise.models.reasoning import Reasoning
from edgewise.models.workflows import Saved, Workflow, WorkflowSummary
from edgewise.transport import given as stated
from edgewise.transport import route
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.flowchart import OutputType
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.tool import Editing, OnVersion, OnWorkflow, Tool
from edgewise_assistant.tools.variables import output_schema
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values.model import Name

_LONGEST_SEARCH = 255

_MOST_OPERATIONS = 30


class Details(Body):
    description: str | None = None
    domain: str | None = None
    tags: list[str] | None = None


class NewWorkflow(Details):
    name: Name
    output_type: OutputType | None = None
    """The type of `result`, which every end must then give."""


class DetailsChange(Details, Editing):
    name: Name | None = None


class Search(Body):
    search_query: str | None = Field(default=None, max_length=_LONGEST_SEARCH)
    """Text in the id, name, description, domain or tags."""
    domain: str | None = Field(default=None, max_length=_LONGEST_SEARCH)
    limit: int = Field(default=50, ge=1, le=1000)
    cursor: Prose | None = None
    """The next_cursor of the page before."""


class Browsing(Body):
    types: list[str] | None = None
    search: Name | None = None
    """Words to find among the operations of imported APIs."""


class NodeKind(Reply):
    type: str
    description: str


class Suggesting(OnWorkflow):
    node_id: Name | None = None
    """Rank the alternatives for this node alone."""
    goal: Prose | None = None


class Comparison(OnWorkflow):
    from_version: VersionNumber | None = None
    to_version: VersionNumber | None = None


class Publishing(OnWorkflow):
    version: VersionNumber
    reason: Prose | None = None
    renew_pins: bool = False
    """Take up the changes to its sub-workflows. Otherwise a version that was live gets back those it had."""


async def create_workflow(bench: Bench, given: NewWorkflow) -> Saved:
    """Makes an empty workflow. The other tools take its workflow_id."""
    contract = {"output": output_schema(given.output_type)} if given.output_type else {}
    return await bench.create(
        given.model_dump(exclude={"output_type"}, exclude_none=True) | {"contract": contract}
    )


async def list_workflows_in_library(bench: Bench, given: Search) -> Page[WorkflowSummary]:
    """Lists workflows, newest first."""
    found, cursor = list[WorkflowSummary](), given.cursor
    while True:
        params = stated(
            q=given.search_query or given.domain or None, limit=given.limit - len(found), cursor=cursor
        )
        page = await bench.client.call(Page[WorkflowSummary], "GET", "/workflows", params=params)
        found += (
            each
            for each in page.items
            if not given.domain or each.domain.casefold() == given.domain.casefold()
        )
        if (cursor := page.next_cursor) is None or len(found) == given.limit:
            return Page(items=found, next_cursor=cursor)


async def save_workflow_to_library(bench: Bench, given: DetailsChange) -> Edited:
    """Sets a workflow's name, description, domain and tags. Edits need no saving: each is a version."""
    details = given.model_dump(exclude=set(Editing.model_fields), exclude_none=True)
    return await bench.edit(given.workflow_id, given.base_version, [{"op": "set_details", **details}])


async def get_current_workflow(bench: Bench, given: OnVersion) -> Workflow:
    """A workflow's contract, nodes, edges and diagnostics. By default, those of its latest version."""
    return await bench.client.get_workflow(given.workflow_id, version=given.version)


async def browse_catalog(bench: Bench, given: Browsing) -> Page[CatalogEntry] | Page[NodeKind]:
    """Lists the node types. With `types`, gives the ports, outcomes and config schema of those."""
    catalog = {entry.type: entry async for entry in bench.client.list_node_types()}
    if not given.types:
        return Page[NodeKind](items=_kinds(list(catalog.values()), given.search))
    for name in given.types:
        if name not in catalog:
            hint = did_you_mean(name, catalog)
            raise mistake(
                "unknown_type", f"There is no type {name!r}. {hint}Leave out types to list them all."
            )
    asked = [catalog[name] for name in given.types]
    return Page[CatalogEntry](
        items=[await bench.client.get_activity(each.type) if each.is_abridged else each for each in asked]
    )


def _kinds(entries: list[CatalogEntry], search: str | None) -> list[NodeKind]:
    """A large API would fill a model's context, so its operations must be searched for."""
    if search:
        words = search.casefold().split()
        hits = {
            each.type: sum(word in f"{each.type} {each.name}".casefold() for word in words)
            for each in entries
        }
        best = sorted(entries, key=lambda each: (-hits[each.type], len(each.type)))[:_MOST_OPERATIONS]
        return [NodeKind.model_validate(each) for each in best if hits[each.type]]
    sizes = Counter(each.category for each in entries if each.is_abridged)
    large = {name: size for name, size in sizes.items() if size > _MOST_OPERATIONS}
    return [
        *(
            NodeKind.model_validate(each)
            for each in entries
            if not (each.is_abridged and each.category in large)
        ),
        *(
            NodeKind(type=f"{name}.*", description=f"An API of {size} operations. Find them with search.")
            for name, size in large.items()
        ),
    ]


async def suggest_edges(bench: Bench, given: Suggesting) -> Reasoning:
    """Suggests the connections that a workflow lacks, each with a confidence. It adds none."""
    path = route("workflows", given.workflow_id, "reason")
    return await bench.client.call(Reasoning, "POST", path, stated(node_id=given.node_id, goal=given.goal))


async def diff_versions(bench: Bench, given: Comparison) -> Diff:
    """What differs between two versions. By default, what the latest changed."""
    return await bench.client.diff(given.workflow_id, given.from_version, given.to_version)


async def publish_workflow(bench: Bench, given: Publishing) -> Publication:
    """Makes a valid version the live one, which every run then gets. Use it only when asked to."""
    bench.consent.refuse_publishing()
    return await bench.client.publish(
        given.workflow_id, given.version, reason=given.reason, renew_pins=given.renew_pins
    )


TOOLS = [
    Tool(create_workflow),
    Tool(list_workflows_in_library, read_only=True),
    Tool(save_workflow_to_library),
    Tool(get_current_workflow, read_only=True),
    Tool(browse_catalog, read_only=True),
    Tool(suggest_edges, read_only=True),
    Tool(diff_versions, read_only=True),
    Tool(publish_workflow),
]
