from edgewise.models.advice import CanvasReview, NextNodes, SuggestedBindings
from edgewise.transport import Transport, given, route


class AdviceCalls(Transport):
    async def review_canvas(
        self, workflow_id: str, *, version: int | None = None, branch: str | None = None
    ) -> CanvasReview:
        path = route("workflows", workflow_id, "reason", "review")
        return await self.call(CanvasReview, "GET", path, params=given(version=version, branch=branch))

    async def dismiss_finding(self, workflow_id: str, finding_id: str) -> None:
        """For every version and branch of the workflow."""
        await self.send("PUT", route("workflows", workflow_id, "reason", "dismissals", finding_id))

    async def restore_finding(self, workflow_id: str, finding_id: str) -> None:
        await self.send("DELETE", route("workflows", workflow_id, "reason", "dismissals", finding_id))

    async def suggest_next_nodes(
        self,
        workflow_id: str,
        after: str,
        *,
        outcome: str | None = None,
        version: int | None = None,
        branch: str | None = None,
    ) -> NextNodes:
        path = route("workflows", workflow_id, "reason", "next-nodes")
        params = given(after=after, outcome=outcome, version=version, branch=branch)
        return await self.call(NextNodes, "GET", path, params=params)

    async def suggest_bindings(
        self, workflow_id: str, node_id: str, *, version: int | None = None, branch: str | None = None
    ) -> SuggestedBindings:
        path = route("workflows", workflow_id, "reason", "bindings")
        params = given(node_id=node_id, version=version, branch=branch)
        return await self.call(SuggestedBindings, "GET", path, params=params)
