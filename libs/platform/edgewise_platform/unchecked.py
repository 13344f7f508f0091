"""A workflow with checks or reviews runs for others only in a version that was published, and so passed."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import text

from edgewise.models.common import Pins
from edgewise_core.running.program import VersionRef
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict

_UNCHECKED = text("""
    SELECT workflow_id, used.version
    FROM unnest(CAST(:workflow_ids AS text[]), CAST(:versions AS integer[])) AS used (workflow_id, version)
    JOIN authoring.workflows USING (workflow_id)
    WHERE tenant_id = :tenant_id AND (checks IS NOT NULL OR require_approval) AND NOT EXISTS (
        SELECT FROM authoring.publications AS passed
        WHERE passed.tenant_id = :tenant_id
            AND passed.workflow_id = used.workflow_id AND passed.version = used.version
    )
    ORDER BY workflow_id, used.version
""")


async def unchecked(session: Session, tenant_id: UUID, pins: Pins) -> list[VersionRef]:
    if not (used := set(_versions_in(pins))):
        return []
    workflow_ids, versions = zip(*used, strict=True)
    asked = {"tenant_id": tenant_id, "workflow_ids": workflow_ids, "versions": versions}
    return [VersionRef(*row) for row in await (await session.connection()).execute(_UNCHECKED, asked)]


async def refuse_unchecked(session: Session, tenant_id: UUID, pins: Pins) -> None:
    if found := await unchecked(session, tenant_id, pins):
        raise Conflict("checks_not_passed", " ".join(explain(found[0])), **found[0]._asdict())


def explain(ref: VersionRef) -> tuple[str, str]:
    """What is wrong, and the remedy."""
    problem = f"{ref.workflow_id} has checks or reviews, and its version {ref.version} was never published."
    return problem, f"Publish {ref.workflow_id} first: only then does it run for a trigger or a caller."


def _versions_in(pins: Pins) -> Iterator[tuple[str, int]]:
    yield from pins.workflows.items()
    for inner in pins.within.values():
        yield from _versions_in(inner)
