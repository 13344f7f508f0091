"""Gathers a version, and all that a run of it would get."""

from collections.abc import Iterator
from uuid import UUID

from edgewise.models.bundles import Bundle, BundledActivity, BundledWorkflow
from edgewise.models.common import Pins
from edgewise_authoring.checks.judging import checks_of
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import WorkflowRow
from edgewise_core.language.scope import REVISION
from edgewise_core.running.program import VersionRef
from edgewise_platform.activities import activity_declarations
from edgewise_platform.database import Session
from edgewise_platform.unchecked import refuse_unchecked
from edgewise_platform.versions import was_published


async def bundle_of(parts: Parts, session: Session, tenant_id: UUID, ref: VersionRef, pins: Pins) -> Bundle:
    await refuse_unchecked(session, tenant_id, pins)
    workflows = sorted({pin for scope in _scopes(pins) for pin in scope.workflows.items()})
    activities = {pin for scope in _scopes(pins) for pin in scope.activities.items()}
    declarations = await activity_declarations(session, tenant_id, activities)
    return Bundle(
        revision=REVISION,
        **ref._asdict(),
        was_published=await was_published(session, tenant_id, ref, pins),
        canvas=await parts.versions.canvas(session, tenant_id, *ref),
        pins=pins,
        workflows=[
            BundledWorkflow(
                workflow_id=name,
                version=version,
                canvas=await parts.versions.canvas(session, tenant_id, name, version),
            )
            for name, version in workflows
        ],
        activities=[
            BundledActivity(type=name, version=version, declaration=declarations[name, version])
            for name, version in sorted(declarations)
        ],
        checks=checks_of(await session.get_one(WorkflowRow, (tenant_id, ref.workflow_id))),
        limits=parts.settings.limits_alone(),
    )


def _scopes(pins: Pins) -> Iterator[Pins]:
    yield pins
    for inner in pins.within.values():
        yield from _scopes(inner)
