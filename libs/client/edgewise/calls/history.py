from collections.abc import AsyncIterator

from edgewise.models.common import Page, Pins
from edgewise.models.history import (
    Change,
    Changelog,
    Diff,
    Publication,
    RelationHistory,
    RelationVersion,
)
from edgewise.models.rollouts import Rollout, RolloutReport
from edgewise.models.workflows import Saved
from edgewise.transport import Transport, given, route


class HistoryCalls(Transport):
    async def list_changes(
        self, workflow_id: str, *, after_version: int | None = None, branch: str | None = None
    ) -> AsyncIterator[Change]:
        """Oldest first."""
        path = route("workflows", workflow_id, "changelog")
        async for page in self.replies(Changelog, path, after_version=after_version, branch=branch):
            for change in page.changes:
                yield change

    async def diff(
        self,
        workflow_id: str,
        from_version: int | None = None,
        to_version: int | None = None,
        *,
        branch: str | None = None,
    ) -> Diff:
        """By default, what the latest version changed, or all that a branch would bring."""
        params = given(from_version=from_version, to_version=to_version, branch=branch)
        return await self.call(Diff, "GET", route("workflows", workflow_id, "diff"), params=params)

    async def draw_diff(
        self,
        workflow_id: str,
        from_version: int | None = None,
        to_version: int | None = None,
        *,
        branch: str | None = None,
    ) -> str:
        """The same as a Mermaid flowchart."""
        params = given(from_version=from_version, to_version=to_version, format="mermaid", branch=branch)
        return (await self.send("GET", route("workflows", workflow_id, "diff"), params=params)).text

    async def list_relation_versions(
        self, workflow_id: str, edge_id: str, *, branch: str | None = None
    ) -> AsyncIterator[RelationVersion]:
        async for page in self.replies(
            RelationHistory, route("workflows", workflow_id, "relations", edge_id, "versions"), branch=branch
        ):
            for version in page.versions:
                yield version

    async def restore(
        self,
        workflow_id: str,
        version: int,
        *,
        base_version: int | None = None,
        change_reason: str | None = None,
        branch: str | None = None,
        merge: bool = False,
    ) -> Saved:
        """With `merge`, it takes back only what happened up to `base_version`, and keeps later edits."""
        body = given(
            version=version, base_version=base_version, change_reason=change_reason, merge=merge or None
        )
        return await self.call(
            Saved, "POST", route("workflows", workflow_id, "restore"), body, params=given(branch=branch)
        )

    async def publish(  # noqa: PLR0913
        self,
        workflow_id: str,
        version: int,
        *,
        reason: str | None = None,
        renew_pins: bool = False,
        force: bool = False,
        replaces: int | None = None,
        pins: Pins | None = None,
        shadow: bool = False,
        share: float | None = None,
    ) -> Publication:
        """`replaces` is the number of the publication that must be the live one, or 0 for none.

        `pins` are those of a `check`, if no others may go live.
        With `shadow` or `share` the version goes on trial beside the live one.
        """
        body = given(
            version=version,
            reason=reason,
            renew_pins=renew_pins,
            force=force,
            replaces=replaces,
            pins=pins and pins.model_dump(),
            shadow=shadow or None,
            share=share,
        )
        return await self.call(Publication, "POST", route("workflows", workflow_id, "publish"), body)

    def list_publications(self, workflow_id: str) -> AsyncIterator[Publication]:
        return self.items(Page[Publication], route("workflows", workflow_id, "publications"))

    async def get_rollout(self, workflow_id: str, *, number: int | None = None) -> RolloutReport:
        """By default, the latest. It has the first page of the runs that differ."""
        path = route("workflows", workflow_id, "rollout")
        return await self.call(RolloutReport, "GET", path, params=given(number=number))

    def list_rollouts(self, workflow_id: str) -> AsyncIterator[Rollout]:
        """Oldest first."""
        return self.items(Page[Rollout], route("workflows", workflow_id, "rollouts"))

    async def promote(
        self, workflow_id: str, *, version: int | None = None, reason: str | None = None
    ) -> Publication:
        """Makes the shadow or the canary live. With `version`, only if that is the one."""
        path = route("workflows", workflow_id, "promote")
        return await self.call(Publication, "POST", path, given(version=version, reason=reason))

    async def withdraw(
        self, workflow_id: str, *, version: int | None = None, reason: str | None = None
    ) -> Rollout:
        path = route("workflows", workflow_id, "withdraw")
        return await self.call(Rollout, "POST", path, given(version=version, reason=reason))
