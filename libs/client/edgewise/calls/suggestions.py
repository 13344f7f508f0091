from collections.abc import Iterable
from typing import Literal, TypedDict, Unpack

from edgewise.calls.arguments import CanvasLike, fields_of
from edgewise.models.reasoning import FeedbackRecorded, Learnt, Reasoning
from edgewise.transport import Transport, given, route
from edgewise_core.values import JsonObject


class Options(TypedDict, total=False):
    """As in `ReasonOptions`."""

    goal: str
    node_id: str | None
    suggest: bool
    use_history: bool
    use_model: bool
    topologies: int
    rank_by: Literal["time", "cost"]
    dry_run: JsonObject | None


class SuggestionCalls(Transport):
    async def reason(self, canvas: CanvasLike, **options: Unpack[Options]) -> Reasoning:
        return await self.call(Reasoning, "POST", "/reason", fields_of(canvas) | given(**options))

    async def reason_about(
        self,
        workflow_id: str,
        *,
        version: int | None = None,
        branch: str | None = None,
        **options: Unpack[Options],
    ) -> Reasoning:
        path = route("workflows", workflow_id, "reason")
        return await self.call(
            Reasoning, "POST", path, given(version=version, **options), params=given(branch=branch)
        )

    async def give_feedback(
        self,
        workflow_id: str,
        *,
        accepted: Iterable[tuple[str, str]] = (),
        rejected: Iterable[tuple[str, str]] = (),
        version: int | None = None,
        branch: str | None = None,
    ) -> FeedbackRecorded:
        """Each edge is the ids of its source and its target."""
        body = given(version=version) | {
            verdict: [{"source": source, "target": target} for source, target in links]
            for verdict, links in (("accepted", accepted), ("rejected", rejected))
        }
        return await self.call(
            FeedbackRecorded,
            "POST",
            route("workflows", workflow_id, "feedback"),
            body,
            params=given(branch=branch),
        )

    async def learn(self) -> Learnt:
        """Returns once all that the tenant has saved is learnt."""
        return await self.call(Learnt, "POST", "/reason/learn")
