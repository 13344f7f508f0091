from collections.abc import AsyncIterator

from edgewise.models.common import Page
from edgewise.models.reviews import Approval, ChangeRequest, ChangeRequestSummary, Comment, ReviewPolicy
from edgewise.transport import Transport, given, route


def _requests(workflow_id: str, *rest: object) -> str:
    return route("workflows", workflow_id, "change-requests", *rest)


class ReviewCalls(Transport):
    async def get_review_policy(self, workflow_id: str) -> ReviewPolicy:
        return await self.call(ReviewPolicy, "GET", route("workflows", workflow_id, "review-policy"))

    async def set_review_policy(self, workflow_id: str, *, require_approval: bool) -> ReviewPolicy:
        body = {"require_approval": require_approval}
        return await self.call(ReviewPolicy, "PUT", route("workflows", workflow_id, "review-policy"), body)

    async def open_change_request(
        self, workflow_id: str, title: str, *, branch: str | None = None, description: str | None = None
    ) -> ChangeRequestSummary:
        """For a branch, or else for the latest version of the main line."""
        body = given(title=title, branch=branch, description=description)
        return await self.call(ChangeRequestSummary, "POST", _requests(workflow_id), body)

    def list_change_requests(
        self, workflow_id: str, *, status: str | None = None
    ) -> AsyncIterator[ChangeRequestSummary]:
        """Newest first."""
        return self.items(Page[ChangeRequestSummary], _requests(workflow_id), status=status)

    async def get_change_request(
        self, workflow_id: str, number: int, *, evidence: bool = True
    ) -> ChangeRequest:
        return await self.call(
            ChangeRequest, "GET", _requests(workflow_id, number), params={"evidence": evidence}
        )

    async def close_change_request(self, workflow_id: str, number: int) -> ChangeRequestSummary:
        return await self.call(ChangeRequestSummary, "DELETE", _requests(workflow_id, number))

    async def comment_on_change(
        self, workflow_id: str, number: int, text: str, *, pointer: str | None = None
    ) -> Comment:
        body = given(text=text, pointer=pointer)
        return await self.call(Comment, "POST", _requests(workflow_id, number, "comments"), body)

    async def approve_change(self, workflow_id: str, number: int, revision: str) -> Approval:
        """`revision` is that of the change request as you read it."""
        return await self.call(
            Approval, "PUT", _requests(workflow_id, number, "approval"), {"revision": revision}
        )

    async def withdraw_approval(self, workflow_id: str, number: int) -> None:
        await self.send("DELETE", _requests(workflow_id, number, "approval"))
