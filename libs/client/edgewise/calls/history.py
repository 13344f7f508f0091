from collections.abc import AsyncIterator

from edgewise.models.common import Page
from edgewise.models.history import Change, Changelog, Diff, Publication, RelationHistory, RelationVersion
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

    async def list_relation_versions(self, workflow_id: str, edge_id: str) -> AsyncIterator[RelationVersion]:
        async for page in self.replies(
            RelationHistory, route("workflows", workflow_id, "relations", edge_id, "versions")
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
    ) -> Saved:
        body = given(version=version, base_version=base_version, change_reason=change_reason)
        return await self.call(
            Saved, "POST", route("workflows", workflow_id, "restore"), body, params=given(branch=branch)
        )

    async def publish(
        self,
        workflow_id: str,
        version: int,
        *,
        reason: str | None = None,
        renew_pins: bool = False,
        force: bool = False,
        replaces: int | None = None,
    ) -> Publication:
        """`replaces` is the number of the publication that must be the live one, or 0 for none."""
        body = given(version=version, reason=reason, renew_pins=renew_pins, force=force, replaces=replaces)
        return await self.call(Publication, "POST", route("workflows", workflow_id, "publish"), body)

    def list_publications(self, workflow_id: str) -> AsyncIterator[Publication]:
        return self.items(Page[Publication], route("workflows", workflow_id, "publications"))
