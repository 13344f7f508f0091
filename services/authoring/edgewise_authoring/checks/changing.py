"""Changes a workflow's checks, on the record. One that guards the live version yields only to an admin."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar
from uuid import UUID

from sqlalchemy import func, or_
from sqlmodel import col, select

from edgewise.models.common import FieldError, Pins
from edgewise.models.history import Publication
from edgewise.models.proofs import Case, Checks, Rule
from edgewise_authoring.checks.judging import checks_of, judge
from edgewise_authoring.history.publications import live_at
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import CheckChangeRow, WorkflowRow
from edgewise_authoring.versions.writer import Writer, writing
from edgewise_authoring.workflows.naming import trimmed_at
from edgewise_core.analysis.flow import Flow
from edgewise_core.running.program import VersionRef
from edgewise_core.values import equal
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, Forbidden, Invalid
from edgewise_platform.rules import misfit
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Caller

_Check = TypeVar("_Check", Rule, Case)

_MOST_NAMED = 5
_FAILING = ("broken", "vacuous")
"""A rule that is unknown may well hold."""


async def checks_version(session: Session, tenant_id: UUID, workflow_id: str) -> int:
    count = select(func.count()).select_from(CheckChangeRow)
    return (await session.exec(count.filter_by(tenant_id=tenant_id, workflow_id=workflow_id))).one()


async def replace_checks(
    parts: Parts, caller: Caller, workflow_id: str, wanted: Checks, base_version: int | None
) -> int:
    """Returns their version. It judges before it takes the lock, as a proof may take many seconds."""
    async with parts.database.session() as session:
        head = await parts.versions.head(session, caller.tenant_id, workflow_id)
        version = await checks_version(session, caller.tenant_id, workflow_id)
        if base_version not in (None, version):
            raise _outdated(f"The checks are at version {version}, not {base_version}.")
        kept = checks_of(await session.get_one(WorkflowRow, (caller.tenant_id, workflow_id)))
        live = await live_at(session, caller.tenant_id, workflow_id, None)
    _trim_new_names(wanted, kept)
    added, removed = await asyncio.to_thread(lambda: (_without(wanted, kept), _without(kept, wanted)))
    await _refuse_misfits(parts, caller.tenant_id, head, wanted, added.rules)
    if live and _names(removed) and not caller.has_role("admin"):
        await _refuse_if_guarding(parts, caller, live, removed)
    async with writing(parts, caller, workflow_id) as writer:
        now_live = await live_at(writer.transaction, caller.tenant_id, workflow_id, None)
        now = await checks_version(writer.transaction, caller.tenant_id, workflow_id)
        if now != version or (_names(removed) and now_live != live):
            raise _outdated("The checks or the live version changed meanwhile.")
        writer.existing.checks = wanted.model_dump() if _names(wanted) else None
        if _names(added) or _names(removed):
            await _record(writer, version := version + 1, added, removed)
    return version


async def copy_checks(original: WorkflowRow, writer: Writer) -> None:
    """To a workflow that is being made."""
    if original.checks:
        writer.existing.checks = original.checks
        await _record(writer, 1, checks_of(original), Checks())


def _trim_new_names(wanted: Checks, kept: Checks) -> None:
    known = set(_names(kept))
    lists: dict[str, Sequence[Rule | Case]] = {"rules": wanted.rules, "cases": wanted.cases}
    for kind, checks in lists.items():
        for index, check in enumerate(checks):
            if check.name not in known:
                check.name = trimmed_at(f"/{kind}/{index}/name", check.name)


def _outdated(why: str) -> Conflict:
    return Conflict("checks_outdated", f"{why} Read the checks, and send yours again.")


def _names(checks: Checks) -> list[str]:
    return [rule.name for rule in checks.rules] + [case.name for case in checks.cases]


def _without(checks: Checks, others: Checks) -> Checks:
    return Checks(rules=_absent(checks.rules, others.rules), cases=_absent(checks.cases, others.cases))


def _absent(checks: Sequence[_Check], others: Sequence[_Check]) -> list[_Check]:
    """By `equal`, as a client that sends a check back may spell 1.0 as 1."""
    by_name = defaultdict(list)
    for other in others:
        by_name[other.name].append(other.model_dump())
    spelled = ((check, check.model_dump()) for check in checks)
    return [
        check for check, fields in spelled if not any(equal(fields, each) for each in by_name[check.name])
    ]


async def _flow(parts: Parts, tenant_id: UUID, ref: VersionRef, pins: Pins | None = None) -> Flow:
    async with parts.database.session() as session:
        canvas = await parts.versions.canvas(session, tenant_id, *ref)
        catalog = await parts.versions.catalog(session, tenant_id, canvas, ref.workflow_id, pins)
    return await asyncio.to_thread(Flow, canvas, catalog)


async def _refuse_misfits(parts: Parts, tenant_id: UUID, head: Head, wanted: Checks, new: list[Rule]) -> None:
    """A new rule must fit the latest version or the live one. It may name nodes that are yet to be drawn."""
    if not new:
        return
    flows = [
        await _flow(parts, tenant_id, VersionRef(head.workflow_id, version))
        for version in dict.fromkeys([head.latest, head.live])
    ]
    errors = []
    for rule in new:
        named = {rule.node_id, rule.requires.node_id} if rule.requires else set()
        reasons = [misfit(rule, flow) for flow in flows]
        if all(reasons) and named <= flows[0].nodes.keys():
            place = f"/rules/{wanted.rules.index(rule)}"
            errors.append(FieldError(pointer=place, detail=str(reasons[0]).rstrip(".")))
    if errors:
        raise Invalid.fields("invalid_request", errors)


async def _refuse_if_guarding(parts: Parts, caller: Caller, live: Publication, removed: Checks) -> None:
    """A check guards the live version if that was published under it, or passes it."""
    async with parts.database.session() as session:
        since = _without(removed, await _in_force_at(session, caller.tenant_id, live))
    guarding = _names(_without(removed, since))
    if not guarding:
        ref = VersionRef(live.workflow_id, live.version)
        flow = await _flow(parts, caller.tenant_id, ref, live.pins)
        fitting = Checks(rules=[rule for rule in since.rules if not misfit(rule, flow)], cases=since.cases)
        report = (await judge(parts, caller, ref, live.pins, fitting)).report
        guarding = [rule.name for rule in report.rules if rule.verdict not in _FAILING]
        guarding += [case.name for case in report.cases if case.passed]
    if guarding:
        listed = ", ".join(map(repr, guarding[:_MOST_NAMED])) + (
            " and more" if guarding[_MOST_NAMED:] else ""
        )
        detail = (
            f"Only an admin may remove or change a check that guards the live version, {live.version}: "
            f"{listed}. You may add checks."
        )
        raise Forbidden("guards_live_version", detail, checks=guarding)


async def _in_force_at(session: Session, tenant_id: UUID, publication: Publication) -> Checks:
    changed_at = col(CheckChangeRow.changed_at)
    query = select(CheckChangeRow).filter_by(tenant_id=tenant_id, workflow_id=publication.workflow_id)
    query = query.where(or_(changed_at.is_(None), changed_at <= publication.published_at))
    changes = (await session.exec(query.order_by(col(CheckChangeRow.number)))).all()
    return await asyncio.to_thread(_after, changes)


def _after(changes: Sequence[CheckChangeRow]) -> Checks:
    checks = Checks()
    for change in changes:
        added = Checks.model_validate(change.added)
        if _names(removed := Checks.model_validate(change.removed)):
            checks = _without(checks, removed)
        checks = Checks(rules=checks.rules + added.rules, cases=checks.cases + added.cases)
    return checks


async def _record(writer: Writer, number: int, added: Checks, removed: Checks) -> None:
    writer.transaction.add(
        CheckChangeRow(
            tenant_id=writer.caller.tenant_id,
            workflow_id=writer.workflow_id,
            number=number,
            added=added.model_dump(),
            removed=removed.model_dump(),
            changed_at=await writer.now(),
            changed_by=writer.caller.user,
            key_id=writer.caller.key_id,
        )
    )
