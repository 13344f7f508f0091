from collections.abc import AsyncIterator

from edgewise.calls.arguments import Resolutions
from edgewise.models.branches import Branch
from edgewise.models.common import Page
from edgewise.models.workflows import Saved
from edgewise.transport import Transport, given, route


class BranchCalls(Transport):
    async def create_branch(self, workflow_id: str, name: str, *, from_version: int | None = None) -> Branch:
        """Work on it by passing `branch` to the other calls."""
        body = given(name=name, from_version=from_version)
        return await self.call(Branch, "POST", route("workflows", workflow_id, "branches"), body)

    def list_branches(self, workflow_id: str) -> AsyncIterator[Branch]:
        return self.items(Page[Branch], route("workflows", workflow_id, "branches"))

    async def delete_branch(self, workflow_id: str, branch: str, *, force: bool = False) -> None:
        """Without `force`, it is refused if the branch has edits that are not merged."""
        await self.send(
            "DELETE", route("workflows", workflow_id, "branches", branch), params={"force": force}
        )

    async def merge(
        self,
        workflow_id: str,
        branch: str,
        *,
        resolutions: Resolutions | None = None,
        base_version: int | None = None,
        branch_version: int | None = None,
        force: bool = False,
        change_reason: str | None = None,
    ) -> Saved:
        """Into the main line. A refusal with the code `merge_conflict` has `conflicts` in its problem."""
        body = given(
            branch=branch,
            resolutions=resolutions and dict(resolutions),
            base_version=base_version,
            branch_version=branch_version,
            force=force,
            change_reason=change_reason,
        )
        return await self.call(Saved, "POST", route("workflows", workflow_id, "merge"), body)

    async def update_branch(
        self,
        workflow_id: str,
        branch: str,
        *,
        resolutions: Resolutions | None = None,
        base_version: int | None = None,
        force: bool = False,
        change_reason: str | None = None,
    ) -> Saved:
        """Merges the main line into the branch."""
        body = given(
            resolutions=resolutions and dict(resolutions),
            base_version=base_version,
            force=force,
            change_reason=change_reason,
        )
        return await self.call(
            Saved, "POST", route("workflows", workflow_id, "branches", branch, "update"), body
        )
