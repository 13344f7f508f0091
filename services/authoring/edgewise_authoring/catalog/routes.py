import asyncio
from typing import Annotated

from fastapi import Query, Request

from edgewise.formats.documents import read_document
from edgewise.models.catalog import ActivityRequest, CatalogEntry, Registered, Vocabulary
from edgewise.models.common import Page, VersionNumber
from edgewise_authoring.catalog.activities import declare
from edgewise_authoring.catalog.activity_files import read_activities
from edgewise_authoring.catalog.presentation import VOCABULARY, category_and_icon, form_schema, placement
from edgewise_authoring.parts import Authoring
from edgewise_authoring.workflows.usage import Force, refuse_if_used
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.tenant_activity import ActivityType, TenantActivity, operation_of
from edgewise_platform.activities import activity_types, current_activities, listed_activities
from edgewise_platform.refusals import NotFound
from edgewise_platform.versions import types_in
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.routing import FILE_BODY, router

routes = router("catalog")


@routes.get("/catalog")
async def list_node_types(caller: Viewer, authoring: Authoring) -> Page[CatalogEntry]:
    """Every node type, on one page: the built-in ones, then the tenant's activities and operations."""
    async with authoring.database.session() as session:
        own = await listed_activities(session, caller.tenant_id)

    def entries() -> list[CatalogEntry]:
        found = {name: _entry(node_type, None) for name, node_type in BUILT_IN_TYPES.items()}
        found |= {name: _entry(each.type, each.version, is_listed=True) for name, each in own.items()}
        return list(found.values())

    return Page(items=await asyncio.to_thread(entries))


@routes.get("/catalog/vocabulary")
async def get_vocabulary(_caller: Viewer) -> Vocabulary:
    """The operators of conditions, and the reducers of state fields."""
    return VOCABULARY


@routes.put("/catalog/activities/{name}")
async def register_activity(
    caller: Editor,
    name: ActivityType,
    body: ActivityRequest,
    authoring: Authoring,
    base_version: Annotated[
        int | None, Query(ge=0, description="The version that you read, or 0 for none. A stale one is a 409")
    ] = None,
) -> CatalogEntry:
    """Makes a version of the activity, unless it is unchanged. Nodes use `name` as their type."""
    async with authoring.database.transaction() as transaction:
        versions = await declare(transaction, caller, {name: body}, base_version)
    return _entry(body.as_type(name), versions[name])


@routes.post("/catalog/activities", openapi_extra=FILE_BODY)
async def register_activities(caller: Editor, request: Request, authoring: Authoring) -> Registered:
    """The same for every entry of a file of activities: all of them, or none."""
    content = await request.body()
    declarations, losses = await asyncio.to_thread(lambda: read_activities(read_document(content)))
    async with authoring.database.transaction() as transaction:
        versions = await declare(transaction, caller, declarations)
    entries = [
        _entry(declaration.as_type(name), versions[name]) for name, declaration in declarations.items()
    ]
    return Registered(items=entries, losses=losses)


@routes.get("/catalog/activities/{name}")
async def get_activity(
    caller: Viewer, name: ActivityType, authoring: Authoring, version: VersionNumber | None = None
) -> CatalogEntry:
    async with authoring.database.session() as session:
        versions = {name: version} if version else await current_activities(session, caller.tenant_id, [name])
        found = await activity_types(session, caller.tenant_id, versions)
    if name not in found:
        raise _no_such_activity(name)
    return _entry(found[name], versions[name])


@routes.delete("/catalog/activities/{name}", status_code=204)
async def retire_activity(
    caller: Editor, name: ActivityType, authoring: Authoring, *, force: Force = False
) -> None:
    """With `force`, drafts that use it become invalid. What is published keeps the version that it pinned."""
    async with authoring.database.transaction() as transaction:
        if not await current_activities(transaction, caller.tenant_id, [name]):
            raise _no_such_activity(name)
        if not force:
            await refuse_if_used(transaction, authoring.versions, caller.tenant_id, name, types_in)
        await declare(transaction, caller, {name: None})


def _no_such_activity(name: str) -> NotFound:
    return NotFound(
        "activity_not_found", f"The tenant has no such activity or version of {name}. See GET /catalog."
    )


def _entry(node_type: NodeType, version: int | None, *, is_listed: bool = False) -> CatalogEntry:
    outcomes, file_inputs = node_type.fixed_outcomes, node_type.file_inputs
    category, icon = category_and_icon(node_type)
    return CatalogEntry(
        type=node_type.name,
        name=node_type.title,
        description=node_type.description,
        kind=node_type.kind,
        category=category,
        icon=icon,
        placement=placement(node_type),
        node_class=node_type.ports.node_class,
        inputs=node_type.ports.inputs,
        outputs=node_type.ports.outputs,
        file_inputs=None if file_inputs is None else list(file_inputs),
        takes_any_input=node_type.takes_any_input,
        gives_any_output=node_type.gives_any_output,
        outcomes=None if outcomes is None else list(outcomes),
        config_schema=form_schema(node_type),
        is_effect=node_type.is_effect,
        version=version,
        endpoint=node_type.endpoint if isinstance(node_type, TenantActivity) else None,
        is_abridged=is_listed and operation_of(node_type) is not None,
    )
