from collections.abc import AsyncIterator, Mapping

from edgewise.models.catalog import CatalogEntry, Registered
from edgewise.models.common import Page
from edgewise.transport import Transport, route
from edgewise_core.values import Json


class CatalogCalls(Transport):
    def catalog(self) -> AsyncIterator[CatalogEntry]:
        return self.items(Page[CatalogEntry], "/catalog")

    async def register_activity(self, activity_type: str, declaration: Mapping[str, Json]) -> CatalogEntry:
        return await self.call(
            CatalogEntry, "PUT", route("catalog", "activities", activity_type), declaration
        )

    async def register_activities(self, knowledge_base: bytes) -> Registered:
        return await self.call(Registered, "POST", "/catalog/activities", knowledge_base)
