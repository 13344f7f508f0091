from typing import NamedTuple

from edgewise.models.proofs import ProofRequest, TableAnalysis, Unsettled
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


def tables_in(flow: Flow) -> list[tuple[TypedNode, DecisionTable]]:
    return [(node, node.config) for node in flow.steps if isinstance(node.config, DecisionTable)]


def not_analysed(node_id: str, reason: str) -> TableAnalysis:
    unsettled = [Unsettled(about=about, reason=reason) for about in ("gaps", "overlaps", "never_fire")]
    return TableAnalysis(node_id=node_id, unsettled=unsettled)
