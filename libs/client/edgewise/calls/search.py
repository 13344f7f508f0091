from typing import Literal, TypeAlias

from edgewise.calls.arguments import When
from edgewise.models.queries import Answer, IndexStatus
from edgewise.transport import Transport, given, route
from edgewise_core.canvas import RelationType

SearchType: TypeAlias = Literal["edges", "entities", "workflows", "all"]


class SearchCalls(Transport):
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
