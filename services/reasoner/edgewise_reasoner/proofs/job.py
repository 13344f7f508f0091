from typing import NamedTuple

from edgewise.models.proofs import Equivalence, Proof, ProofRequest, RuleResult, TableAnalysis, Unsettled
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.running.program import VersionRef
from edgewise_core.values.limits import Limits


class Source(NamedTuple):
    ref: VersionRef
    canvas: Canvas
    catalog: Catalog


class Job(NamedTuple):
    """What the worker is sent."""

    request: ProofRequest
    sources: list[Source]
    """The version in question, and any that it is compared to."""
    limits: Limits
    deadline: float = 0
    """By `time.monotonic`, which a machine's processes share. Without one, time starts with the proof."""


def tables_in(flow: Flow) -> list[tuple[TypedNode, DecisionTable]]:
    return [(node, node.config) for node in flow.steps if isinstance(node.config, DecisionTable)]


def not_analysed(node_id: str, reason: str) -> TableAnalysis:
    unsettled = [Unsettled(about=about, reason=reason) for about in ("gaps", "overlaps", "never_fire")]
    return TableAnalysis(node_id=node_id, unsettled=unsettled)


def nothing_known(job: Job, reason: str) -> Proof:
    request, (ref, canvas, catalog) = job.request, job.sources[0]
    flow = Flow(canvas, catalog)
    unknown = [step.id for step in flow.steps] if request.explore else []
    return Proof(
        **ref._asdict(),
        unknown=unknown,
        reasons=dict.fromkeys(unknown, reason),
        tables=[not_analysed(node.id, reason) for node, _ in tables_in(flow) if request.explore],
        rules=[RuleResult(name=rule.name, verdict="unknown", reason=reason) for rule in request.rules],
        comparison=Equivalence(verdict="unknown", reason=reason) if request.compare_to else None,
    )
