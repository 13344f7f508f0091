"""Beginning and ending a rollout, under the workflow's lock."""

from datetime import datetime

from sqlmodel import col, select

from edgewise.models.common import Pins
from edgewise.models.history import Publication, PublishRequest
from edgewise.models.rollouts import Rollout
from edgewise_authoring.reviews.progress import note_trial_ended
from edgewise_authoring.tables import RolloutRow
from edgewise_authoring.versions.writer import Writer
from edgewise_platform.refusals import Conflict
from edgewise_platform.rollouts import Candidate
from edgewise_platform.versions import Head


def on_trial(head: Head, expected: int | None) -> Candidate:
    if head.candidate is None:
        raise Conflict("no_rollout", f"{head.workflow_id} has no shadow or canary at present.")
    if expected not in (None, head.candidate.version):
        raise Conflict("rollout_conflict", f"Version {head.candidate.version} is on trial, not {expected}.")
    return head.candidate


def refuse_unless_triable(head: Head, version: int) -> None:
    if head.published is None:
        detail = "No version is live to compare it with. Publish one without shadow or share first."
        raise Conflict("nothing_published", detail)
    if version == head.published:
        raise Conflict("already_live", f"Version {version} is live. Only another one can be tried beside it.")
    if head.candidate and head.candidate.version != version:
        detail = f"Version {head.candidate.version} is on trial. Promote or withdraw it first."
        raise Conflict("rollout_conflict", detail)


async def _latest(writer: Writer) -> RolloutRow | None:
    query = select(RolloutRow).filter_by(tenant_id=writer.caller.tenant_id, workflow_id=writer.workflow_id)
    return (await writer.transaction.exec(query.order_by(col(RolloutRow.number).desc()).limit(1))).first()


async def next_moment(writer: Writer, live: Publication | None) -> datetime:
    """After every change to what runs, so that `as_of` has one answer."""
    last = await _latest(writer)
    moments = [live.published_at] if live else []
    moments += [last.ended_at or last.started_at] if last else []
    return await writer.now(after=max(moments, default=None))


async def begin_rollout(writer: Writer, body: PublishRequest, pins: Pins, live: Publication) -> Rollout:
    """If the same is under way already, nothing is recorded."""
    last, share = await _latest(writer), body.share or 0
    if last and not last.ended_at and (last.share, Pins.model_validate(last.pins)) == (share, pins):
        return Rollout.model_validate(last)
    now = await next_moment(writer, live)
    if writer.existing.candidate:
        await end_rollout(writer, "adjusted", now, None)
    row = RolloutRow(
        tenant_id=writer.caller.tenant_id,
        workflow_id=writer.workflow_id,
        number=last.number + 1 if last else 1,
        version=body.version,
        pins=pins.model_dump(),
        live_version=live.version,
        live_pins=live.pins.model_dump(),
        share=share,
        started_at=now,
        started_by=writer.caller.user,
        reason=body.reason,
    )
    writer.transaction.add(row)
    writer.existing.candidate = Candidate.model_validate(row, from_attributes=True).model_dump()
    return Rollout.model_validate(row)


async def end_rollout(writer: Writer, how: str, at: datetime, reason: str | None) -> Rollout:
    """One must be under way."""
    number = Candidate.model_validate(writer.existing.candidate).number
    row = await writer.transaction.get_one(RolloutRow, (writer.caller.tenant_id, writer.workflow_id, number))
    row.ended_at, row.ended_by, row.ended_as, row.end_reason = at, writer.caller.user, how, reason
    writer.existing.candidate = None
    if how in ("withdrawn", "superseded"):
        await note_trial_ended(writer, row.version)
    return Rollout.model_validate(row)
