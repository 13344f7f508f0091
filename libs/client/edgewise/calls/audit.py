from collections.abc import AsyncIterator, Sequence

from edgewise.calls.arguments import When
from edgewise.models.audit import AuditEntry, AuditResult
from edgewise.models.common import Page
from edgewise.transport import Transport


class AuditCalls(Transport):
    def list_audit_entries(
        self,
        *,
        user: str | None = None,
        actions: Sequence[str] = (),
        about: str | None = None,
        result: AuditResult | None = None,
        after: When | None = None,
        until: When | None = None,
    ) -> AsyncIterator[AuditEntry]:
        """Newest first. `about` is the id or name of a workflow, a run, a key, a secret or the like."""
        filters = {"user": user, "about": about, "result": result, "after": after, "until": until}
        return self.items(Page[AuditEntry], "/audit", action=list(actions) or None, **filters)
