"""Edits, bulk imports, validation and the authoring inventory."""

from pydantic import ConfigDict, Field

from edgewise.models.common import Body, OfLine, Reply, VersionNumber, example
from edgewise.models.examples import REVIEW_NODES
from edgewise.models.workflows import Authorship, Mergeable, Relation, Saved
from edgewise_core.analysis.findings import Findings
from edgewise_core.analysis.inventory import Inventory
from edgewise_core.canvas import CanvasFields, Contract, Edge, Position
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.changes.editing.operations import Operation


class EditRequest(Authorship, Mergeable):
    model_config = example(
        {
            "operations": [
                {"op": "rename_variable", "name": "age", "new_name": "Age in years"},
                {"op": "add_node", "temp_id": "new", "node": {"type": "process", "label": "Log the visit"}},
                {"op": "add_edge", "edge": {"source": "start", "target": "new"}},
            ],
            "base_version": 1,
        }
    )

    operations: list[Operation] = Field(min_length=1, max_length=1000)
    force: bool = False
    """Remove things even if bindings then break. The result is a draft whose diagnostics list them."""


class AssignedIds(Reply):
    """By temporary id."""

    nodes: dict[str, str]
    edges: dict[str, str]


class Edited(Saved):
    ids: AssignedIds


class BulkImportRequest(Authorship):
    model_config = example(
        {
            "canvas": {"nodes": REVIEW_NODES, "edges": [{"source": "clone", "target": "analyze"}]},
            "relations": [
                {"source": "clone", "target": "analyze", "relation_label": "Each clone is analyzed"}
            ],
        }
    )

    canvas: CanvasFields
    relations: list[Edge] = Field(default_factory=list)
    """Each is laid over the canvas's edge with its id, or else its ends. One that matches none is added."""


class ImportMetadata(Reply):
    imported_nodes: int
    imported_edges: int
    validation_status: str
    """`success`, or `invalid` if a diagnostic is an error."""
    indexing_status: str
    """`queued_for_graph_rag`, or `unchanged` if no version was made."""


class BulkImported(Saved):
    relations: dict[str, Relation]
    """By edge id."""
    import_metadata: ImportMetadata


class ValidateRequest(CanvasFields):
    """Canvas fields, if any, are laid over the version as a PUT would lay them. Nothing is saved."""

    model_config = ConfigDict(extra="forbid") | example({"version": 1})

    version: VersionNumber | None = None


class Validation(OfLine):
    version: int
    valid: bool
    diagnostics: list[Diagnostic]


class WorkflowOptions(Body):
    model_config = example({"require_base_version": True})

    require_base_version: bool
    """Refuse any change that does not say which version it was made from."""


class Layout(Reply):
    positions: dict[str, Position]
    """By id, of the nodes that were moved since the latest version."""


class LayoutChange(Body):
    model_config = example({"positions": {"start": {"x": 40, "y": 0}}})

    positions: dict[str, Position | None]
    """Null puts a node back where the latest version has it. Unknown ids are ignored."""


class Reach(Reply):
    fields: list[str]
    """Paths."""
    nodes: list[str]
    """Ids."""


class Lineage(OfLine):
    version: int
    fields: list[str]
    """All that can be followed."""
    comes_from: Reach
    goes_to: Reach


class NodeOutline(Reply):
    kind: str
    """Its type's in the catalog, or `external` or `unknown`."""
    summary: str
    outcomes: list[str] | None
    """Null if they are not known, as when its settings are invalid."""
    outcome_reasons: dict[str, str]
    """When each outcome is taken, in words, where its settings say."""
    caption: str
    """Its rule in short, with the names that its author gave in place of paths."""
    outcome_captions: dict[str, str]
    """The same for each outcome that has a test of its own."""
    is_effect: bool
    reads: list[str]
    """The paths that its inputs and settings read. Of the state, whole fields."""


class Outline(OfLine, Findings):
    version: int
    nodes: dict[str, NodeOutline]
    """By id."""
    rule_paths: list[str]
    """What a rule's `always` can read: `outcome`, and the known fields of `output` and `input`."""
    has_more_rule_paths: bool = False
    """The list ends at 20,000 fields, and at a depth of 8. A rule can read the others all the same."""


class AuthoringInventory(OfLine, Inventory):
    version: int
    node_id: str | None
    contract: Contract
    """Input, state, output and outcomes. These belong to the workflow, and are never nodes."""
