"""Node types."""

from edgewise.models.common import OfLine, Reply, example
from edgewise.models.workflows import Loss
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.tenant_activity import ActivityDeclaration, ActivityEndpoint
from edgewise_core.values import JsonObject


class CatalogEntry(Reply):
    type: str
    """What a node's `type` says."""
    name: str
    description: str
    kind: str
    """`entry`, `step`, `end`, `call`, `container`, `exit`, `activity` or `note`."""
    category: str
    """The heading to list it under."""
    icon: str
    """A word for its picture, such as `branch` or `globe`."""
    placement: str
    """Where it may be: `anywhere`, at the `top` level, or in a `container`."""
    node_class: str
    """By its ports: `generator`, `processor`, `sink` or `bypass`."""
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    file_inputs: list[str] | None
    """The inputs that take files. Null if every input does, whatever its name."""
    takes_any_input: bool
    gives_any_output: bool
    outcomes: list[str] | None
    """Null where they depend on the node's config. Any node may also fail with `error`."""
    config_schema: JsonObject
    """A setting may have hints for a form: `x-editor`, `x-sources`, `x-moment` and `x-advanced`."""
    is_effect: bool
    version: int | None = None
    """For one of the tenant's own activities."""
    endpoint: ActivityEndpoint | None = None
    """Where such an activity is called."""
    is_abridged: bool = False
    """Of an API's operation, the list has only the outer types. `GET /catalog/activities/{name}` has all."""


class Comparator(Reply):
    op: str
    wording: str
    left_types: list[str] | None
    """The JSON types that it can test, if not all."""
    right: str | None
    """What goes on its right, if anything: a `value`, a `list`, or a `range` of two."""


class Reducer(Reply):
    name: str
    types: list[str] | None
    """The JSON types of the fields that it suits, if not all."""


class Function(Reply):
    name: str
    signature: str
    result: str
    """The type that it gives."""
    wording: str


class Vocabulary(Reply):
    comparators: list[Comparator]
    functions: list[Function]
    """Those that a formula can call."""
    reducers: list[Reducer]
    """The first is the default."""


class ActivityRequest(ActivityDeclaration):
    model_config = example(
        {
            "name": "CountLinesActivity",
            "description": "Counts the lines of each source file.",
            "inputs": {"path": {"type": "string", "required": True}},
            "outputs": {"lines": {"type": "object"}},
            "endpoint": {"url": "https://tools.example.com/count-lines", "secret": "TOOLS_KEY"},
        }
    )


class Registered(Reply):
    items: list[CatalogEntry]
    losses: list[Loss]


class NeededSecret(Reply):
    name: str
    holds: str
    """What to store in it, in words."""
    hosts: list[str]
    """Where it must be allowed to go."""


class Api(Reply):
    """The operations that came from one OpenAPI document."""

    name: str
    operations: int
    servers: list[str]
    secrets: list[NeededSecret]


class OperationChange(Reply):
    type: str
    """What a node's `type` says."""
    name: str
    method: str
    path: str
    change: str
    """`added`, `changed`, `unchanged` or `removed`."""


class Unsupported(Reply):
    operation: str | None
    """Its method and path. Null if this is about the whole document."""
    message: str
    is_left_out: bool
    """The operation is no node type for this reason."""


class BrokenWorkflow(OfLine):
    version: int
    is_published: bool
    """What is published goes on running with the operations that it pinned."""
    diagnostics: list[Diagnostic]
    """The errors that its latest version gains."""


class ApiImport(Reply):
    api: Api
    title: str
    version: str
    """As the document gives it."""
    dry_run: bool
    operations: list[OperationChange]
    unsupported: list[Unsupported]
    breaks: list[BrokenWorkflow]
