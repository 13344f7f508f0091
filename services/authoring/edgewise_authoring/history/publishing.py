from edgewise.models.common import Page, Pins
from edgewise.models.history import Publication, Publications, PublishRequest
from edgewise.models.rollouts import Rollout, RolloutDecision
from edgewise_authoring.checks.gate import judge_if_gated, refuse_unless_passed
from edgewise_authoring.checks.judging import pins_to_publish
from edgewise_authoring.history.lineage import lacking_live_changes
from edgewise_authoring.history.publications import last_of_version, live_at, publications_after
from edgewise_authoring.history.rollouts import (
    begin_rollout,
    end_rollout,
    next_moment,
    on_trial,
    refuse_unless_triable,
)
from edgewise_authoring.parts import Authoring, Parts
from edgewise_authoring.reviews.progress import admit
from edgewise_authoring.tables import PublicationRow
from edgewise_authoring.versions.writer import Writer, writing
from edgewise_core.running.program import VersionRef
from edgewise_platform.refusals import Conflict
from edgewise_platform.rollouts import ROLLOUTS, read_rollouts, rollouts_of
from edgewise_platform.unchecked import refuse_unchecked
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.idempotency import Attempt, Idempotent
from edgewise_platform.web.paging import BY_NUMBER, HistoryPaging
from edgewise_platform.web.routing import router

routes = router("history")


@routes.post("/workflows/{workflow_id}/publish")
async def publish_version(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: PublishRequest, authoring: Authoring
) -> Publication:
    """Makes a valid version the one that runs, if it passes the workflow's checks.

    Its sub-workflows and activities are pinned as they are now, but a version that was live before gets back
    the pins that it had. If the same is live already, nothing is recorded.

    With `shadow` or `share` it goes on trial beside the live version instead. Without, any such trial ends.
    """
    return await _publish(authoring, caller, attempt, workflow_id, body)


@routes.post("/workflows/{workflow_id}/promote")
async def promote_rollout(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: RolloutDecision, authoring: Authoring
) -> Publication:
    """Publishes the shadow or the canary, with the pins that it was tried with."""
    async with authoring.database.session() as session:
        tried = on_trial(await authoring.versions.head(session, caller.tenant_id, workflow_id), body.version)
    # Whether it drops live changes was settled when the trial began, and the same version is live still.
    asked = PublishRequest(version=tried.version, reason=body.reason, force=True)
    return await _publish(authoring, caller, attempt, workflow_id, asked, promotes=True)


@routes.post("/workflows/{workflow_id}/withdraw")
async def withdraw_rollout(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: RolloutDecision, authoring: Authoring
) -> Rollout:
    """Ends the shadow or the canary. Runs that it has begun go on with it."""
    async with writing(authoring, caller, workflow_id) as writer:
        on_trial(await writer.head(), body.version)
        ended = await end_rollout(writer, "withdrawn", await next_moment(writer, None), body.reason)
        if attempt:
            await attempt.record(writer.transaction, ended)
    return ended


async def _publish(
    authoring: Parts,
    caller: Caller,
    attempt: Attempt | None,
    workflow_id: str,
    body: PublishRequest,
    *,
    promotes: bool = False,
) -> Publication:
    tenant_id, versions, ref = caller.tenant_id, authoring.versions, VersionRef(workflow_id, body.version)
    judged = await judge_if_gated(authoring, caller, ref, renews_pins=body.renew_pins)
    async with writing(authoring, caller, workflow_id) as writer:
        transaction, head = writer.transaction, await writer.head()
        head.refuse_if_archived()
        head.existing(body.version)
        live = await live_at(transaction, tenant_id, workflow_id, None)
        _refuse_if_overtaken(body, live)
        if promotes:
            on_trial(head, body.version)
        if is_trial := body.shadow or body.share:
            refuse_unless_triable(head, body.version)
        rollout = None
        # A rollback that is sent twice must not take up the very changes that it went back on.
        if not (live and live.version == body.version and live.restored_from and not body.renew_pins):
            pins = await pins_to_publish(
                transaction, versions, tenant_id, head, body.version, renews=body.renew_pins
            )
            _refuse_if_unseen(body, pins)
            await versions.compile(transaction, tenant_id, ref, pins, authoring.settings)
            refuse_unless_passed(judged, writer.existing, pins)
            await refuse_unchecked(transaction, tenant_id, pins)
            await admit(writer, body.version, pins, is_shadow=body.shadow)
            if not body.force:
                await _refuse_if_behind(writer, body.version)
            if is_trial and live:
                rollout = await begin_rollout(writer, body, pins, live)
            elif live is None or (live.version, live.pins) != (body.version, pins):
                live = await _record(writer, body, pins, live)
        if writer.existing.candidate and not is_trial:
            await end_rollout(writer, "withdrawn", await next_moment(writer, live), body.reason)
        published = live.model_copy(update={"rollout": rollout})
        if attempt:
            await attempt.record(transaction, published)
    return published


def _refuse_if_overtaken(body: PublishRequest, live: Publication | None) -> None:
    if body.replaces in (None, live.number if live else 0):
        return
    now = (
        f"publication {live.number} is live: version {live.version}, by {live.published_by}"
        if live
        else "nothing is published"
    )
    expected = f"publication {body.replaces}" if body.replaces else "nothing"
    raise Conflict(
        "publication_conflict",
        f"This was to replace {expected}, but {now}. Look at that, and publish again.",
        live=live and live.model_dump(mode="json"),
    )


def _refuse_if_unseen(body: PublishRequest, pins: Pins) -> None:
    if body.pins not in (None, pins):
        detail = "A sub-workflow or an activity has changed since the review. Review it again."
        raise Conflict("pins_changed", detail, pins=pins.model_dump())


async def _refuse_if_behind(writer: Writer, version: int) -> None:
    versions, tenant_id, head = writer.parts.versions, writer.caller.tenant_id, await writer.head()
    if lacking := await lacking_live_changes(writer.transaction, versions, tenant_id, head, version):
        detail = (
            f"Version {version} lacks changes that are live in version {head.published}: {lacking.summary} "
            "Make them in a new version, or pass force to drop them."
        )
        raise Conflict("drops_live_changes", detail, diff=lacking.model_dump())


async def _record(writer: Writer, body: PublishRequest, pins: Pins, live: Publication | None) -> Publication:
    caller = writer.caller
    earlier = await last_of_version(writer.transaction, caller.tenant_id, writer.workflow_id, body.version)
    row = PublicationRow(
        tenant_id=caller.tenant_id,
        workflow_id=writer.workflow_id,
        number=live.number + 1 if live else 1,
        version=body.version,
        pins=pins.model_dump(),
        published_at=await next_moment(writer, live),
        published_by=caller.user,
        key_id=caller.key_id,
        reason=body.reason,
        restored_from=earlier.number if earlier and earlier.pins == pins else None,
    )
    writer.transaction.add(row)
    if tried := writer.existing.candidate:
        how = "promoted" if tried["version"] == body.version else "superseded"
        await end_rollout(writer, how, row.published_at, body.reason)
    writer.existing.published_version, writer.existing.published_pins = row.version, row.pins
    await writer.announce()
    return Publication.model_validate(row)


@routes.get("/workflows/{workflow_id}/publications")
async def list_publications(
    caller: Viewer, workflow_id: str, paging: HistoryPaging, authoring: Authoring
) -> Publications:
    """Who published what, and when. Oldest first."""
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        after = paging.after(BY_NUMBER) or 0
        found = await publications_after(session, caller.tenant_id, workflow_id, after, paging.rows_to_fetch)
    return Publications(
        workflow_id=workflow_id, **vars(paging.page(found, lambda publication: publication.number))
    )


@routes.get("/workflows/{workflow_id}/rollouts")
async def list_rollouts(
    caller: Viewer, workflow_id: str, paging: HistoryPaging, authoring: Authoring
) -> Page[Rollout]:
    """Each shadow and canary that there has been, oldest first."""
    query = rollouts_of(caller.tenant_id, workflow_id).where(
        ROLLOUTS.c.number > (paging.after(BY_NUMBER) or 0)
    )
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        found = await read_rollouts(session, query.order_by(ROLLOUTS.c.number).limit(paging.rows_to_fetch))
    return paging.page(found, lambda rollout: rollout.number)
