from typing import Literal

from edgewise.calls.arguments import When
from edgewise.models.queries import Answer, IndexStatus, Plan, RankingProfile, SearchType
from edgewise.transport import Transport, given, route
from edgewise_core.canvas import RelationType


class SearchCalls(Transport):
    async def query(  # noqa: PLR0913
        self,
        question: str = "",
        *,
        workflow_id: str | None = None,
        search_type: SearchType = "all",
        plan: Plan | None = None,
        planner: Literal["auto", "builtin", "model"] | None = None,
        version: int | None = None,
        as_of: When | None = None,
        relation_type: RelationType | None = None,
        confidence_floor: float | None = None,
        top_k: int = 10,
        cursor: str | None = None,
        ranking_profile: RankingProfile | None = None,
        exact: bool | None = None,
        include_reasoning: bool | None = None,
        answer: bool | None = None,
        find_paths: bool | None = None,
        target_node_id: str | None = None,
        max_path_depth: int | None = None,
    ) -> Answer:
        """Asks about one workflow, or all of the tenant's."""
        body = given(
            query=question,
            search_type=search_type,
            plan=plan and plan.model_dump(mode="json"),
            planner=planner,
            version=version,
            as_of=as_of,
            relation_type=relation_type,
            confidence_floor=confidence_floor,
            top_k=top_k,
            cursor=cursor,
            ranking_profile=ranking_profile,
            exact=exact,
            include_reasoning=include_reasoning,
            answer=answer,
            find_paths=find_paths,
            target_node_id=target_node_id,
            max_path_depth=max_path_depth,
        )
        path = route("workflows", workflow_id, "query") if workflow_id else "/query"
        return await self.call(Answer, "POST", path, body)

    async def get_index_status(self) -> IndexStatus:
        return await self.call(IndexStatus, "GET", "/index/status")

    async def rebuild_index(self) -> IndexStatus:
        """Returns at once. `index_status` tells how far it has got."""
        return await self.call(IndexStatus, "POST", "/index/rebuild")
