import os
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import date, datetime
from typing import Literal, TypeAlias
from uuid import UUID

import httpx
from pydantic import BaseModel

from edgewise.errors import EdgewiseError
from edgewise.models.accounts import CreatedKey, CreatedTenant, Identity, Key, Role, User
from edgewise.models.catalog import CatalogEntry, Registered
from edgewise.models.common import Page
from edgewise.models.editing import AuthoringInventory, Edited, Validation
from edgewise.models.history import Change, Changelog, Diff, Publication, RelationHistory, RelationVersion
from edgewise.models.queries import Answer, IndexStatus
from edgewise.models.reasoning import Reasoning
from edgewise.models.runs import Run
from edgewise.models.workflows import Imported, Inspection, Saved, Workflow, WorkflowSummary
from edgewise.transport import Transport, given, route
from edgewise_core.canvas import Canvas, RelationType
from edgewise_core.editing.operations import Operation
from edgewise_core.values import Json, JsonObject

DEFAULT_PORT = 8470
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"

CanvasLike: TypeAlias = Canvas | Mapping[str, Json]
When: TypeAlias = datetime | date | str
ExportFormat: TypeAlias = Literal["json", "mermaid"]
SearchType: TypeAlias = Literal["edges", "entities", "workflows", "all"]


def _fields(canvas: CanvasLike) -> JsonObject:
    return canvas.model_dump() if isinstance(canvas, Canvas) else dict(canvas)


def _once(idempotency_key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": idempotency_key} if idempotency_key else {}


class Client(Transport):
    """The Edgewise API. `url` and `api_key` default to EDGEWISE_URL and EDGEWISE_API_KEY."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        api_key = (api_key or os.environ.get("EDGEWISE_API_KEY", "")).strip()
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise EdgewiseError("The API key is missing, or is not plain ASCII. Check EDGEWISE_API_KEY.")
        url = url or os.environ.get("EDGEWISE_URL") or DEFAULT_URL
        headers = {"Authorization": f"Bearer {api_key}"}
        try:
            super().__init__(
                httpx.AsyncClient(base_url=url, headers=headers, timeout=timeout, transport=transport)
            )
        except httpx.InvalidURL as error:
            raise EdgewiseError(f"{url!r} is not a URL: {error}") from error

    # Workflows

    async def create_workflow(
        self,
        canvas: CanvasLike,
        *,
        auto_reason: bool = False,
        change_reason: str | None = None,
        idempotency_key: str | None = None,
    ) -> Saved:
        body = _fields(canvas) | given(auto_reason=auto_reason, change_reason=change_reason)
        return await self.call(Saved, "POST", "/workflows", body, headers=_once(idempotency_key))

    async def save_workflow(
        self,
        workflow_id: str,
        canvas: CanvasLike,
        *,
        base_version: int | None = None,
        auto_reason: bool = False,
        min_confidence: float | None = None,
        change_reason: str | None = None,
    ) -> Saved:
        """Creates the workflow if the id is new. Canvas fields that are left out are kept."""
        options = given(
            base_version=base_version,
            auto_reason=auto_reason,
            min_confidence=min_confidence,
            change_reason=change_reason,
        )
        return await self.call(Saved, "PUT", route("workflows", workflow_id), _fields(canvas) | options)

    async def edit_workflow(
        self,
        workflow_id: str,
        operations: Sequence[Operation | Mapping[str, Json]],
        *,
        base_version: int | None = None,
        force: bool = False,
        change_reason: str | None = None,
        query: str | None = None,
    ) -> Edited:
        """Makes one version or none."""
        listed = [
            each.model_dump(exclude_unset=True) if isinstance(each, BaseModel) else each
            for each in operations
        ]
        options = given(base_version=base_version, force=force, change_reason=change_reason, query=query)
        return await self.call(
            Edited, "POST", route("workflows", workflow_id, "edits"), {"operations": listed, **options}
        )

    async def get_workflow(
        self,
        workflow_id: str,
        *,
        version: int | None = None,
        as_of: When | None = None,
        published: bool = False,
    ) -> Workflow:
        """With `published`, the version that is live, or was at `as_of`."""
        params = given(at_version=version, as_of=as_of, published=published)
        return await self.call(Workflow, "GET", route("workflows", workflow_id), params=params)

    def list_workflows(
        self, *, text: str | None = None, tag: str | None = None, archived: bool = False
    ) -> AsyncIterator[WorkflowSummary]:
        return self.items(Page[WorkflowSummary], "/workflows", q=text, tag=tag, archived=archived)

    async def validate(self, workflow_id: str, *, version: int | None = None) -> Validation:
        return await self.call(
            Validation, "POST", route("workflows", workflow_id, "validate"), given(version=version)
        )

    async def inventory(
        self, workflow_id: str, *, node_id: str | None = None, version: int | None = None
    ) -> AuthoringInventory:
        params = given(node_id=node_id, version=version)
        return await self.call(
            AuthoringInventory, "GET", route("workflows", workflow_id, "contract"), params=params
        )

    async def export(
        self, workflow_id: str, file_format: ExportFormat = "json", *, version: int | None = None
    ) -> str:
        params = given(format=file_format, version=version)
        return (await self.send("GET", route("workflows", workflow_id, "export"), params=params)).text

    async def archive(self, workflow_id: str) -> WorkflowSummary:
        return await self.call(WorkflowSummary, "DELETE", route("workflows", workflow_id))

    async def unarchive(self, workflow_id: str) -> WorkflowSummary:
        return await self.call(WorkflowSummary, "POST", route("workflows", workflow_id, "unarchive"))

    async def import_file(
        self,
        content: bytes,
        *,
        default_name: str | None = None,
        workflow_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Imported:
        params = given(default_name=default_name, workflow_id=workflow_id)
        return await self.call(
            Imported, "POST", "/imports", content, params=params, headers=_once(idempotency_key)
        )

    async def inspect_file(self, content: bytes) -> Inspection:
        return await self.call(Inspection, "POST", "/imports/inspect", content)

    def catalog(self) -> AsyncIterator[CatalogEntry]:
        return self.items(Page[CatalogEntry], "/catalog")

    async def register_activity(self, activity_type: str, declaration: Mapping[str, Json]) -> CatalogEntry:
        return await self.call(
            CatalogEntry, "PUT", route("catalog", "activities", activity_type), declaration
        )

    async def register_activities(self, knowledge_base: bytes) -> Registered:
        return await self.call(Registered, "POST", "/catalog/activities", knowledge_base)

    # History

    async def changelog(self, workflow_id: str, *, after_version: int | None = None) -> AsyncIterator[Change]:
        """Oldest first."""
        path = route("workflows", workflow_id, "changelog")
        async for page in self.replies(Changelog, path, after_version=after_version):
            for change in page.changes:
                yield change

    async def diff(
        self, workflow_id: str, from_version: int | None = None, to_version: int | None = None
    ) -> Diff:
        """By default, what the latest version changed."""
        params = given(from_version=from_version, to_version=to_version)
        return await self.call(Diff, "GET", route("workflows", workflow_id, "diff"), params=params)

    async def draw_diff(
        self, workflow_id: str, from_version: int | None = None, to_version: int | None = None
    ) -> str:
        """The same as a Mermaid flowchart."""
        params = given(from_version=from_version, to_version=to_version, format="mermaid")
        return (await self.send("GET", route("workflows", workflow_id, "diff"), params=params)).text

    async def relation_history(self, workflow_id: str, edge_id: str) -> AsyncIterator[RelationVersion]:
        async for page in self.replies(
            RelationHistory, route("workflows", workflow_id, "relations", edge_id, "versions")
        ):
            for version in page.versions:
                yield version

    async def restore(
        self,
        workflow_id: str,
        version: int,
        *,
        base_version: int | None = None,
        change_reason: str | None = None,
    ) -> Saved:
        body = given(version=version, base_version=base_version, change_reason=change_reason)
        return await self.call(Saved, "POST", route("workflows", workflow_id, "restore"), body)

    async def publish(self, workflow_id: str, version: int, *, reason: str | None = None) -> Publication:
        body = given(version=version, reason=reason)
        return await self.call(Publication, "POST", route("workflows", workflow_id, "publish"), body)

    def publications(self, workflow_id: str) -> AsyncIterator[Publication]:
        return self.items(Page[Publication], route("workflows", workflow_id, "publications"))

    # Suggestions

    async def reason(
        self, canvas: CanvasLike, *, node_id: str | None = None, suggest: bool = True
    ) -> Reasoning:
        body = _fields(canvas) | given(node_id=node_id, suggest=suggest)
        return await self.call(Reasoning, "POST", "/reason", body)

    # Runs

    async def run(
        self,
        workflow_id: str,
        inputs: Mapping[str, Json] | None = None,
        *,
        version: int | None = None,
        reference: str | None = None,
        idempotency_key: str | None = None,
    ) -> Run:
        """A run that fails is returned, not raised: see its `status` and `error`."""
        body = given(inputs=dict(inputs or {}), version=version, reference=reference)
        path = route("workflows", workflow_id, "runs")
        return await self.call(Run, "POST", path, body, headers=_once(idempotency_key))

    async def get_run(self, run_id: UUID | str) -> Run:
        return await self.call(Run, "GET", route("runs", run_id))

    def list_runs(
        self,
        workflow_id: str,
        *,
        status: str | None = None,
        version: int | None = None,
        reference: str | None = None,
    ) -> AsyncIterator[Run]:
        """Newest first."""
        path = route("workflows", workflow_id, "runs")
        return self.items(Page[Run], path, status=status, version=version, reference=reference)

    # Search

    async def query(
        self,
        question: str,
        *,
        workflow_id: str | None = None,
        search_type: SearchType = "all",
        version: int | None = None,
        as_of: When | None = None,
        relation_type: RelationType | None = None,
        top_k: int = 10,
    ) -> Answer:
        """Searches one workflow, or all of the tenant's."""
        body = given(
            query=question,
            search_type=search_type,
            version=version,
            as_of=as_of,
            relation_type=relation_type,
            top_k=top_k,
        )
        path = route("workflows", workflow_id, "query") if workflow_id else "/query"
        return await self.call(Answer, "POST", path, body)

    async def index_status(self) -> IndexStatus:
        return await self.call(IndexStatus, "GET", "/index/status")

    # Accounts

    async def whoami(self) -> Identity:
        return await self.call(Identity, "GET", "/me")

    async def create_tenant(self, name: str) -> CreatedTenant:
        return await self.call(CreatedTenant, "POST", "/tenants", {"name": name})

    async def create_user(self, name: str, password: str, role: Role) -> User:
        return await self.call(User, "POST", "/users", {"name": name, "password": password, "role": role})

    def list_users(self) -> AsyncIterator[User]:
        return self.items(Page[User], "/users")

    async def create_key(self, name: str, role: Role, *, user_id: UUID | None = None) -> CreatedKey:
        return await self.call(CreatedKey, "POST", "/keys", given(name=name, role=role, user_id=user_id))

    def list_keys(self) -> AsyncIterator[Key]:
        return self.items(Page[Key], "/keys")

    async def revoke_key(self, key_id: UUID | str) -> None:
        await self.send("DELETE", route("keys", key_id))
