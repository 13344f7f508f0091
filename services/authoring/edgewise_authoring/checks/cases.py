"""Tries test cases, each as a dry run."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from edgewise.models.proofs import Case, CaseResult, Expectation
from edgewise_core.running.behaviour import Trace
from edgewise_core.running.program import Program
from edgewise_core.running.rehearsal import CONTEXT, Rehearsal
from edgewise_core.running.results import Failed
from edgewise_core.running.setup import REVISION, Setup
from edgewise_core.values import equal, preview
from edgewise_core.values.limits import Limits
from edgewise_core.values.schemas import summarise
from edgewise_platform.dry_runs import RunCode, walk_dry

_MOST_SECONDS = 200


async def try_cases(
    cases: Sequence[Case], program: Program, limits: Limits, run_code: RunCode
) -> list[CaseResult]:
    reasons: list[str | None] = [f"It was not tried: the cases took over {_MOST_SECONDS} seconds."] * len(
        cases
    )
    with suppress(TimeoutError):
        async with asyncio.timeout(_MOST_SECONDS):
            for place, case in enumerate(cases):
                reasons[place] = await _why_it_fails(case, program, limits, run_code)
    return [
        CaseResult(name=case.name, passed=reason is None, reason=reason)
        for case, reason in zip(cases, reasons, strict=True)
    ]


async def _why_it_fails(case: Case, program: Program, limits: Limits, run_code: RunCode) -> str | None:
    if misfits := program.stand_in_violations(case.stand_ins):
        return f"A stand-in does not fit this version: {summarise(misfits)}."
    if violations := program.input_violations(case.inputs):
        return f"The inputs break the contract: {summarise(violations)}."
    setup = Setup(
        context=CONTEXT,
        limits=limits,
        revision=REVISION,
        is_dry=True,
        runs_code=True,
        stand_ins=case.stand_ins,
    )
    ending = await walk_dry(program, case.inputs, setup, trace := Trace(), run_code)
    return _surprise(case.expect, Rehearsal(program.with_defaults(case.inputs), ending, trace))


def _surprise(expected: Expectation, run: Rehearsal) -> str | None:
    status, outcome, output = run.result
    if status != expected.status:
        result = run.ending.result
        return f"The run failed: {result.message}" if isinstance(result, Failed) else "The run succeeded."
    given = output or {}
    surprises = [
        *(
            [f"The outcome is {outcome!r}, not {expected.outcome!r}."]
            if expected.outcome not in (None, outcome)
            else []
        ),
        *(
            f"{name} is {preview(given[name]) if name in given else 'missing'}, not {preview(value)}."
            for name, value in expected.output.items()
            if not (name in given and equal(given[name], value))
        ),
        *(f"{node_id} did not run." for node_id in expected.reaches if node_id not in run.reached),
    ]
    return " ".join(surprises) or None
