"""The checks, proofs and backtest of a change. They take seconds, so a change request keeps the last."""

import asyncio
from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from sqlalchemy import update

from edgewise.errors import EdgewiseError, Refused
from edgewise.models.proofs import Proof, ProofRequest
from edgewise.models.reviews import BacktestCounts, Evidence
from edgewise.transport import given, route
from edgewise_authoring.checks.reporting import check_report
from edgewise_authoring.parts import Parts
from edgewise_authoring.reviews.subjects import Subject
from edgewise_authoring.tables import ChangeRequestRow
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.canvas.marks import fingerprint
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import split_line
from edgewise_core.values.wire import as_plain
from edgewise_platform.refusals import Refusal
from edgewise_platform.web.callers import Caller

_Found = TypeVar("_Found")

_FRESH_FOR = timedelta(minutes=10)
"""After that, more runs may have come in for the backtest."""


async def evidence_for(
    parts: Parts, caller: Caller, request: ChangeRequestRow, subject: Subject, checks: JsonObject | None
) -> Evidence:
    """Once the request is published or closed, it keeps what its reviewers last saw."""
    about = {
        "revision": subject.revision,
        "live": subject.live and subject.live.number,
        "checks": fingerprint(checks),
    }
    if request.evidence and (kept := request.evidence["about"])["revision"] == subject.revision:
        evidence = Evidence.model_validate(request.evidence)
        is_fresh = kept == about and datetime.now(UTC) - evidence.gathered_at < _FRESH_FOR
        if request.status in ("published", "closed") or (is_fresh and not evidence.missing):
            return evidence
    evidence = await _gather(parts, caller, subject)
    key = {"tenant_id": request.tenant_id, "workflow_id": request.workflow_id, "number": request.number}
    async with parts.database.transaction() as transaction:
        stored = as_plain(evidence) | {"about": about}
        await transaction.exec(update(ChangeRequestRow).filter_by(**key).values(evidence=stored))
    return evidence


async def _gather(parts: Parts, caller: Caller, subject: Subject) -> Evidence:
    (workflow_id, branch), version = split_line(subject.ref.workflow_id), subject.ref.version
    evidence = Evidence(gathered_at=datetime.now(UTC))

    async def found(name: str, asking: Awaitable[_Found]) -> _Found | None:
        try:
            return await asking
        except (EdgewiseError, Refusal) as error:
            evidence.missing[name] = error.problem.detail if isinstance(error, Refused) else str(error)
            return None

    evidence.check = await found("check", check_report(parts, caller, workflow_id, branch, version))
    if evidence.check and errors_in(evidence.check.diagnostics):
        evidence.missing |= dict.fromkeys(("proof", "backtest"), "The version is not valid.")
        return evidence
    # A viewer may not start a backtest, but sees only the counts of this one.
    asker = caller if caller.has_role("editor") else caller.model_copy(update={"role": "editor"})
    headers, params = asker.headers(parts.settings.needed("internal_secret")), given(branch=branch)
    proving = ProofRequest(
        version=version, renew_pins=True, compare_to=subject.live.version if subject.live else None
    )
    proofs, backtests = (route("workflows", workflow_id, each) for each in ("proofs", "backtests"))
    evidence.proof, evidence.backtest = await asyncio.gather(
        found("proof", parts.reasoner.call(Proof, "POST", proofs, proving, params=params, headers=headers)),
        found(
            "backtest",
            parts.executor.call(
                BacktestCounts, "POST", backtests, {"version": version}, params=params, headers=headers
            ),
        ),
    )
    return evidence
