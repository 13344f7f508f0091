"""The checks that a canvas does not meet, with their precedents and repairs."""

from collections.abc import Collection, Sequence

from edgewise.models.advice import CanvasReview, FindingKind, Precedent, ReviewFinding
from edgewise_reasoner.habits import Habits, Subject
from edgewise_reasoner.review.checks import Check, checks_of
from edgewise_reasoner.review.repairs import Repairs

_FEWEST_LISTED, _MOST_LISTED = 3, 50
_NODES_VALIDATED = 3000
"""Trying a repair validates the whole canvas, so a large one has fewer findings listed."""
_MOST_PEERS = 20
_MOST_EXAMPLES = 3
_AVOIDING: dict[FindingKind, str] = {
    "unapproved_output": "a person approves first",
    "unguarded_call": "it has a retry or an error route",
    "unread_result": "its result is read",
}


def review(subject: Subject, dismissed: Collection[str]) -> CanvasReview:
    flow = subject.flow
    # An external node never runs, so no edit to it would change anything.
    failed = [
        check
        for check in checks_of(flow)
        if not check.is_met and flow.nodes[check.node_id].node.ports is None
    ]
    open_checks = [check for check in failed if check.id not in dismissed]
    listed = open_checks[: min(max(_NODES_VALIDATED // (len(flow.nodes) + 1), _FEWEST_LISTED), _MOST_LISTED)]
    types, repairs = {step.node.type for step in flow.steps}, Repairs(flow)
    peers = sorted(subject.peers, key=lambda peer: -len(types & peer.types) / len(types | peer.types or {""}))
    findings = [
        ReviewFinding(
            id=check.id,
            kind=check.kind,
            node_id=check.node_id,
            message=check.message,
            precedent=_precedent(check, peers),
            repair=repairs.of(check),
        )
        for check in listed
    ]
    return CanvasReview(
        workflow_id=subject.line,
        version=subject.version,
        findings=findings,
        more=len(open_checks) - len(listed),
        dismissed=[check.id for check in failed if check.id in dismissed],
    )


def _precedent(check: Check, peers: Sequence[Habits]) -> Precedent | None:
    key = check.kind, check.subject
    alike = [peer for peer in peers if key in peer.cares][:_MOST_PEERS]
    if not alike:
        return None
    careful = [peer.workflow_id for peer in alike if peer.cares[key]]
    examples = careful[:_MOST_EXAMPLES]
    message = f"In {len(careful)} of {len(alike)} similar workflows with such a node, {_AVOIDING[check.kind]}"
    message += f": see {', '.join(examples)}." if examples else "."
    return Precedent(workflows=len(alike), avoiding=len(careful), examples=examples, message=message)
