"""`deployment-check`. A requirement that cannot be checked is not met."""

import asyncio

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.conditions import COMPARATORS, compare
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import Json, NodeFailure, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.egress.http import Egress, web_url

_PROBE_SECONDS = 10
_MOST_REQUIREMENTS = 200
_MOST_NAMED = 10


async def deployment_check(egress: Egress, call: EffectCall) -> Finished:
    requirements = call.inputs["requirements"]
    if not 0 < len(requirements) <= _MOST_REQUIREMENTS:
        message = (
            f"There should be 1 to {_MOST_REQUIREMENTS} requirements, but there are {len(requirements)}."
        )
        raise NodeFailure("invalid_requirements", message)
    reasons = await asyncio.gather(*(_why_unmet(egress, call, each) for each in requirements.values()))
    failures = [
        {"requirement": name, "reason": reason}
        for name, reason in zip(requirements, reasons, strict=True)
        if reason
    ]
    if failures and not _is_tested(call.flow, call.node.id):
        listed = " ".join(f"{each['requirement']}: {each['reason']}" for each in failures[:_MOST_NAMED])
        message = f"{len(failures)} of {len(requirements)} requirements are not met. {listed}"
        raise NodeFailure("requirements_not_met", message)
    return Finished({"passed": not failures, "failures": failures})


def _is_tested(flow: Flow, node_id: str) -> bool:
    """Whether a condition chooses the route by the verdict, which is then not for this node to act on."""
    steps = (step for step in flow.steps if step.id in flow.reachable)
    reads = (read for step in steps for _, each in step.config.conditions() for read in each.reads())
    return any(
        read.path.root == "nodes" and read.path.parts[:2] in {(node_id, "passed"), (node_id, "failures")}
        for read in reads
    )


async def _why_unmet(egress: Egress, call: EffectCall, requirement: Json) -> str | None:
    try:
        match requirement:
            case bool():
                return None if requirement else "It is false."
            case {"url": url, **others} if not others:
                async with asyncio.timeout(_PROBE_SECONDS):
                    reply = await egress.request(
                        "GET", web_url(url), permit_redirect=call.secrets.permit_redirect
                    )
                return None if reply.status // 100 == 2 else f"It replied {reply.status}."  # noqa: PLR2004
            case {"actual": actual, "op": str(op), **others} if op in COMPARATORS:
                if others.keys() == ({"expected"} if COMPARATORS[op].takes_right else set()):
                    wanted = " ".join([COMPARATORS[op].wording, *map(preview, others.values())])
                    holds = compare(op, actual, others.get("expected"))
                    return None if holds else f"It needs a value that {wanted}, but has {preview(actual)}."
    except NodeFailure as failure:
        return call.secrets.redactor.message(failure.message)
    except TimeoutError:
        return f"It did not reply within {_PROBE_SECONDS} seconds."
    return f"{preview(requirement)} cannot be checked. Give true or false, a url, or actual, op and expected."
