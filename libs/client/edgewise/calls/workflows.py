from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Literal, TypeAlias

from pydantic import BaseModel

from edgewise.calls.arguments import CanvasLike, Resolutions, When, fields_of, once
from edgewise.models.common import Page
from edgewise.models.editing import AuthoringInventory, Edited, Layout, Lineage, Validation
from edgewise.models.formulas import CheckedFormula, FormulaRequest
from edgewise.models.library import Deletion, PastImport
from edgewise.models.readiness import Mapped, Readiness
from edgewise.models.tables import SheetCells, TableCells
from edgewise.models.workflows import Imported, Inspection, Saved, Workflow, WorkflowSummary
from edgewise.transport import UNSEEN, Transport, given, route
from edgewise_core.changes.editing.operations import Operation
from edgewise_core.values import Json, JsonObject

ExportFormat: TypeAlias = Literal["json", "python", "mermaid", "dmn", "bundle"]
SheetFormat: TypeAlias = Literal["csv", "xlsx"]


class WorkflowCalls(Transport):
    async def create_workflow(
        self,
        canvas: CanvasLike,
        *,
        auto_reason: bool = False,
        change_reason: str | None = None,
        idempotency_key: str | None = None,
    ) -> Saved:
        body = fields_of(canvas) | given(auto_reason=auto_reason, change_reason=change_reason)
        return await self.call(Saved, "POST", "/workflows", body, headers=once(idempotency_key))

    async def save_workflow(  # noqa: PLR0913
        self,
        workflow_id: str,
        canvas: CanvasLike,
        *,
        base_version: int | None = None,
        auto_reason: bool = False,
        min_confidence: float | None = None,
        change_reason: str | None = None,
        branch: str | None = None,
        merge: bool = False,
        resolutions: Resolutions | None = None,
    ) -> Saved:
        """Creates the workflow if the id is new. Canvas fields that are left out are kept.

        With `merge`, a change from a stale `base_version` is merged with those that were made since.
        """
        options = given(
            merge=merge or None,
            resolutions=resolutions and dict(resolutions),
            base_version=base_version,
            auto_reason=auto_reason,
            min_confidence=min_confidence,
            change_reason=change_reason,
        )
        return await self.call(
            Saved,
            "PUT",
            route("workflows", workflow_id),
            fields_of(canvas) | options,
            params=given(branch=branch),
        )

    async def get_lineage(
        self,
        workflow_id: str,
        field: str | None = None,
        *,
        version: int | None = None,
        branch: str | None = None,
    ) -> Lineage:
        params = given(field=field, version=version, branch=branch)
        return await self.call(Lineage, "GET", route("workflows", workflow_id, "lineage"), params=params)

    async def get_layout(self, workflow_id: str, *, branch: str | None = None) -> Layout:
        return await self.call(
            Layout, "GET", route("workflows", workflow_id, "layout"), params=given(branch=branch)
        )

    async def move_nodes(
        self, workflow_id: str, positions: Mapping[str, Json], *, branch: str | None = None
    ) -> Layout:
        """Makes no version."""
        path, body = route("workflows", workflow_id, "layout"), {"positions": dict(positions)}
        return await self.call(Layout, "PATCH", path, body, params=given(branch=branch))

    async def edit_workflow(  # noqa: PLR0913
        self,
        workflow_id: str,
        operations: Sequence[Operation | Mapping[str, Json]],
        *,
        base_version: int | None = None,
        force: bool = False,
        change_reason: str | None = None,
        query: str | None = None,
        branch: str | None = None,
        merge: bool = False,
        resolutions: Resolutions | None = None,
    ) -> Edited:
        """Makes one version or none."""
        listed = [
            each.model_dump(exclude_unset=True) if isinstance(each, BaseModel) else each
            for each in operations
        ]
        options = given(
            base_version=base_version,
            force=force,
            change_reason=change_reason,
            query=query,
            merge=merge or None,
            resolutions=resolutions and dict(resolutions),
        )
        return await self.call(
            Edited,
            "POST",
            route("workflows", workflow_id, "edits"),
            {"operations": listed, **options},
            params=given(branch=branch),
        )

    async def get_workflow(
        self,
        workflow_id: str,
        *,
        version: int | None = None,
        as_of: When | None = None,
        published: bool = False,
        unseen: bool = False,
        branch: str | None = None,
    ) -> Workflow:
        """With `published`, the version that is live, or was at `as_of`.

        With `unseen` it does not count as read, so a later save with no base cannot undo what it shows.
        """
        params = given(at_version=version, as_of=as_of, published=published, branch=branch)
        headers = UNSEEN if unseen else None
        return await self.call(
            Workflow, "GET", route("workflows", workflow_id), params=params, headers=headers
        )

    def list_workflows(
        self, *, text: str | None = None, tag: str | None = None, archived: bool = False
    ) -> AsyncIterator[WorkflowSummary]:
        return self.items(Page[WorkflowSummary], "/workflows", q=text, tag=tag, archived=archived)

    async def validate(
        self, workflow_id: str, *, version: int | None = None, branch: str | None = None
    ) -> Validation:
        return await self.call(
            Validation,
            "POST",
            route("workflows", workflow_id, "validate"),
            given(version=version),
            params=given(branch=branch),
        )

    async def check_formula(
        self, workflow_id: str, request: FormulaRequest, *, branch: str | None = None
    ) -> CheckedFormula:
        path = route("workflows", workflow_id, "formula")
        return await self.call(CheckedFormula, "POST", path, request, params=given(branch=branch))

    async def get_inventory(
        self,
        workflow_id: str,
        *,
        node_id: str | None = None,
        version: int | None = None,
        branch: str | None = None,
    ) -> AuthoringInventory:
        params = given(node_id=node_id, version=version, branch=branch)
        return await self.call(
            AuthoringInventory, "GET", route("workflows", workflow_id, "contract"), params=params
        )

    async def export(
        self,
        workflow_id: str,
        file_format: ExportFormat = "json",
        *,
        version: int | None = None,
        history: bool = False,
        branch: str | None = None,
    ) -> str:
        params = given(format=file_format, version=version, history=history, branch=branch)
        return (await self.send("GET", route("workflows", workflow_id, "export"), params=params)).text

    async def export_table(
        self,
        workflow_id: str,
        file_format: SheetFormat = "csv",
        *,
        node_id: str | None = None,
        version: int | None = None,
        branch: str | None = None,
    ) -> bytes:
        """A decision table as a spreadsheet. `node_id` is needed if the workflow has several."""
        params = given(format=file_format, node_id=node_id, version=version, branch=branch)
        return (await self.send("GET", route("workflows", workflow_id, "export"), params=params)).content

    async def archive(self, workflow_id: str, *, force: bool = False) -> WorkflowSummary:
        """Without `force`, it is refused if other workflows call this one."""
        return await self.call(
            WorkflowSummary, "DELETE", route("workflows", workflow_id), params={"force": force}
        )

    async def duplicate(self, workflow_id: str, name: str | None = None) -> Saved:
        return await self.call(Saved, "POST", route("workflows", workflow_id, "duplicate"), given(name=name))

    async def preview_deletion(self, workflow_id: str) -> Deletion:
        return await self.call(Deletion, "GET", route("workflows", workflow_id, "deletion"))

    async def delete_for_good(self, workflow_id: str, *, force: bool = False) -> Deletion:
        """It cannot be undone. Without `force`, it is refused if other workflows call this one."""
        return await self.call(
            Deletion, "POST", route("workflows", workflow_id, "deletion"), {"force": force}
        )

    def list_imports(self, workflow_id: str) -> AsyncIterator[PastImport]:
        return self.items(Page[PastImport], route("workflows", workflow_id, "imports"))

    async def unarchive(self, workflow_id: str) -> WorkflowSummary:
        return await self.call(WorkflowSummary, "POST", route("workflows", workflow_id, "unarchive"))

    async def import_file(  # noqa: PLR0913
        self,
        content: bytes,
        *,
        default_name: str | None = None,
        workflow_id: str | None = None,
        outputs: Sequence[str] = (),
        hit_policy: str | None = None,
        sheet: str | None = None,
        node_id: str | None = None,
        idempotency_key: str | None = None,
        branch: str | None = None,
    ) -> Imported:
        """`outputs`, `hit_policy` and `sheet` are for a spreadsheet. `node_id` is the table it replaces."""
        params = given(default_name=default_name, workflow_id=workflow_id, node_id=node_id, branch=branch)
        params |= _for_sheets(outputs, hit_policy, sheet)
        return await self.call(
            Imported, "POST", "/imports", content, params=params, headers=once(idempotency_key)
        )

    async def readiness(
        self, workflow_id: str, *, version: int | None = None, branch: str | None = None
    ) -> Readiness:
        """What keeps the latest version from running here."""
        path = route("workflows", workflow_id, "readiness")
        return await self.call(Readiness, "GET", path, params=given(version=version, branch=branch))

    async def map_tool(  # noqa: PLR0913
        self,
        workflow_id: str,
        name: str,
        *,
        activity: str | None = None,
        mcp_url: str | None = None,
        mcp_tool: str | None = None,
        mcp_secret: str | None = None,
        knowledge_base_ids: Sequence[str] = (),
        arguments: Mapping[str, str | None] | None = None,
        branch: str | None = None,
    ) -> Mapped:
        """Puts something of yours in the place of an imported tool or data set. `arguments` renames them."""
        body = given(name=name, activity=activity, mcp_url=mcp_url, mcp_tool=mcp_tool, mcp_secret=mcp_secret)
        body |= {"knowledge_base_ids": list(knowledge_base_ids), "arguments": dict(arguments or {})}
        path = route("workflows", workflow_id, "mappings")
        return await self.call(Mapped, "POST", path, body, params=given(branch=branch))

    async def read_sheet_cells(self, cells: SheetCells) -> TableCells:
        return await self.call(TableCells, "POST", "/imports/cells", cells.model_dump())

    async def inspect_file(
        self,
        content: bytes,
        *,
        outputs: Sequence[str] = (),
        hit_policy: str | None = None,
        sheet: str | None = None,
    ) -> Inspection:
        params = _for_sheets(outputs, hit_policy, sheet)
        return await self.call(Inspection, "POST", "/imports/inspect", content, params=params)


def _for_sheets(outputs: Sequence[str], hit_policy: str | None, sheet: str | None) -> JsonObject:
    listed = outputs if isinstance(outputs, str) else ",".join(outputs)
    return given(outputs=listed or None, hit_policy=hit_policy, sheet=sheet)
