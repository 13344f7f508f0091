from collections.abc import AsyncIterator, Mapping, Sequence

from edgewise.models.catalog import Api, ApiImport, CatalogEntry, Registered
from edgewise.models.common import Page
from edgewise.transport import Transport, given, route
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.wire import load_json


class CatalogCalls(Transport):
    def list_node_types(self) -> AsyncIterator[CatalogEntry]:
        return self.items(Page[CatalogEntry], "/catalog")

    async def register_activity(
        self, name: str, declaration: Mapping[str, Json], *, base_version: int | None = None
    ) -> CatalogEntry:
        return await self.call(
            CatalogEntry,
            "PUT",
            route("catalog", "activities", name),
            declaration,
            params=given(base_version=base_version),
        )

    async def register_activities(self, content: bytes) -> Registered:
        return await self.call(Registered, "POST", "/catalog/activities", content)

    async def get_activity(self, name: str, *, version: int | None = None) -> CatalogEntry:
        """One of the tenant's activities, or an API's operation with all of its types."""
        path = route("catalog", "activities", name)
        return await self.call(CatalogEntry, "GET", path, params=given(version=version))

    async def import_api(
        self,
        name: str,
        document: bytes,
        *,
        server: str | None = None,
        secrets: Sequence[str] = (),
        token_url: str | None = None,
        dry_run: bool = False,
        force: bool = False,
    ) -> ApiImport:
        """Makes each operation of an OpenAPI document a node type. A secret is `NAME` or `SCHEME=NAME`."""
        params = given(name=name, server=server, secret=list(secrets) or None, token_url=token_url)
        params |= {"dry_run": dry_run, "force": force}
        return await self.call(ApiImport, "POST", "/catalog/openapi", document, params=params)

    def list_apis(self) -> AsyncIterator[Api]:
        return self.items(Page[Api], "/catalog/openapi")

    async def remove_api(self, name: str, *, force: bool = False) -> None:
        await self.send("DELETE", route("catalog", "openapi", name), params={"force": force})

    async def get_workflow_openapi(self, workflow_id: str) -> JsonObject:
        """The OpenAPI document for running a published workflow."""
        reply = await self.send("GET", route("workflows", workflow_id, "openapi"))
        document: JsonObject = load_json(reply.content)
        return document
