from collections.abc import AsyncIterator, Mapping

from edgewise.models.catalog import CatalogEntry, Registered
from edgewise.models.common import Page
from edgewise.transport import Transport, given, route
from edgewise_core.values import Json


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
