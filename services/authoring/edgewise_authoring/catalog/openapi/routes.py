import asyncio
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from fastapi import Query, Request

from edgewise.models.catalog import Api, ApiImport, BrokenWorkflow, NeededSecret, OperationChange
from edgewise.models.common import Page
from edgewise_authoring.catalog.activities import Revision, declare, lock_catalog, revise
from edgewise_authoring.catalog.openapi.breaking import broken_by
from edgewise_authoring.catalog.openapi.operations import read_api
from edgewise_authoring.parts import Authoring
from edgewise_authoring.workflows.usage import Force
from edgewise_core.nodes.api_operation import ApiName, ApiSettings, Credential
from edgewise_core.nodes.tenant_activity import ActivityEndpoint, TenantActivity
from edgewise_core.values.urls import WebUrl
from edgewise_platform.activities import listed_activities
from edgewise_platform.database import Session
from edgewise_platform.destinations import host_of
from edgewise_platform.fairness.threads import LARGE_BYTES, is_large
from edgewise_platform.refusals import Conflict, NotFound
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.routing import FILE_BODY, router

routes = router("catalog")

_MOST_NAMED = 5
_HOLDS = {
    "bearer": "a bearer token",
    "basic": "USER:PASSWORD",
    "client_credentials": "CLIENT_ID:CLIENT_SECRET",
}


@routes.post("/catalog/openapi", openapi_extra=FILE_BODY)
async def import_api(  # noqa: PLR0913
    caller: Editor,
    request: Request,
    authoring: Authoring,
    *,
    name: Annotated[ApiName, Query(description="Each operation becomes the node type NAME.OPERATION_ID")],
    server: Annotated[WebUrl | None, Query(description="To call in the place of the document's")] = None,
    secret: Annotated[
        list[str] | None,
        Query(max_length=20, description="The name of a stored secret, or SCHEME=NAME. Repeat for more"),
    ] = None,
    token_url: Annotated[
        WebUrl | None, Query(description="For OAuth, in the place of the document's")
    ] = None,
    dry_run: Annotated[bool, Query(description="Only say what it would add, change and break")] = False,
    force: Annotated[bool, Query(description="Import it even if that breaks workflows")] = False,
) -> ApiImport:
    """Takes an OpenAPI 3.0 or 3.1 document, as JSON or YAML. It replaces an earlier one of that name.

    `server`, `secret` and `token_url` are kept from the earlier one, unless they are given.
    """
    content = await request.body()
    is_large.set(len(content) > LARGE_BYTES)
    async with authoring.database.session() as session:
        earlier = (await _endpoints_by_api(session, caller)).get(name, {})
    kept = next((each.operation.api for each in earlier.values() if each.operation), ApiSettings(name=name))
    settings = ApiSettings(
        name=name,
        server=server or kept.server,
        token_url=token_url or kept.token_url,
        secrets=kept.secrets if secret is None else list(filter(None, secret)),
    )
    reading = await asyncio.to_thread(read_api, content, settings)
    async with authoring.database.transaction() as transaction:
        await lock_catalog(transaction, caller)
        apis = await _endpoints_by_api(transaction, caller)
        declarations = dict.fromkeys(apis.get(name, {})) | reading.declarations
        revisions = await revise(transaction, caller, declarations)
        for each, (before, _) in revisions.items():
            if before and before.declaration and each not in apis.get(name, {}):
                raise Conflict("name_taken", f"{each} is an activity already. Give the API another name.")
        changes = {
            each: declarations[each] for each, rows in revisions.items() if rows.before is not rows.after
        }
        breaks = await broken_by(transaction, authoring.versions, caller.tenant_id, name, changes)
        if not dry_run:
            _refuse_breaking(breaks, force=force)
            transaction.add_all(revisions[each].after for each in changes)
    return ApiImport(
        api=_api(name, [each.endpoint for each in reading.declarations.values() if each.endpoint]),
        title=reading.title,
        version=reading.version,
        dry_run=dry_run,
        operations=[_change(each, rows) for each, rows in sorted(revisions.items())],
        unsupported=reading.unsupported,
        breaks=breaks,
    )


@routes.get("/catalog/openapi")
async def list_apis(caller: Viewer, authoring: Authoring) -> Page[Api]:
    """The documents that were imported, on one page. `GET /catalog` has their operations."""
    async with authoring.database.session() as session:
        apis = await _endpoints_by_api(session, caller)
    return Page(items=[_api(name, list(endpoints.values())) for name, endpoints in apis.items()])


@routes.delete("/catalog/openapi/{name}", status_code=204)
async def remove_api(caller: Editor, name: ApiName, authoring: Authoring, *, force: Force = False) -> None:
    """Retires its operations. What is published keeps those that it pinned."""
    async with authoring.database.transaction() as transaction:
        await lock_catalog(transaction, caller)
        if not (retired := dict.fromkeys((await _endpoints_by_api(transaction, caller)).get(name, {}))):
            raise NotFound("api_not_found", f"There is no API {name}. GET /catalog/openapi lists them.")
        breaks = await broken_by(transaction, authoring.versions, caller.tenant_id, name, retired)
        _refuse_breaking(breaks, force=force)
        await declare(transaction, caller, retired)


async def _endpoints_by_api(session: Session, caller: Caller) -> dict[str, dict[str, ActivityEndpoint]]:
    found: dict[str, dict[str, ActivityEndpoint]] = defaultdict(dict)
    for name, (_, node_type) in (await listed_activities(session, caller.tenant_id)).items():
        if isinstance(node_type, TenantActivity) and node_type.endpoint and node_type.endpoint.operation:
            found[node_type.endpoint.operation.api.name][name] = node_type.endpoint
    return found


def _refuse_breaking(breaks: list[BrokenWorkflow], *, force: bool) -> None:
    if breaks and not force:
        names = list(dict.fromkeys(each.workflow_id for each in breaks))
        named = ", ".join(names[:_MOST_NAMED]) + (" and more" if names[_MOST_NAMED:] else "")
        detail = (
            f"This would break {named}, so nothing was changed. {breaks[0].diagnostics[0].message} "
            "What is published would go on working. To go ahead and fix the drafts afterwards, pass force."
        )
        raise Conflict("would_break", detail, breaks=breaks)


def _change(name: str, revision: Revision) -> OperationChange:
    before, after = revision.before and revision.before.declaration, revision.after.declaration
    known = after or before or {}
    operation = known["endpoint"]["operation"]
    change = "changed" if before and after else "added" if after else "removed"
    return OperationChange(
        type=name,
        name=known["name"] or name,
        method=operation["method"],
        path=operation["path"],
        change="unchanged" if revision.before is revision.after else change,
    )


def _api(name: str, endpoints: list[ActivityEndpoint]) -> Api:
    servers = list(dict.fromkeys(each.url for each in endpoints))
    return Api(name=name, operations=len(endpoints), servers=servers, secrets=_secrets(endpoints))


def _secrets(endpoints: Iterable[ActivityEndpoint]) -> list[NeededSecret]:
    needed: dict[str, tuple[Credential, set[str | None]]] = {}
    for endpoint in endpoints:
        for credential in endpoint.operation.credentials if endpoint.operation else ():
            needed.setdefault(credential.secret, (credential, set()))[1].update(
                [endpoint.url, credential.token_url]
            )
    return [
        NeededSecret(
            name=name,
            holds=_HOLDS.get(credential.kind, f"the key for the {credential.kind} field {credential.name}"),
            hosts=sorted({host for address in addresses if (host := host_of(address))}),
        )
        for name, (credential, addresses) in sorted(needed.items())
    ]
