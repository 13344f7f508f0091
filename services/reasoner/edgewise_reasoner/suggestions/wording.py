"""A chosen candidate as the caller sees it."""

from edgewise.models.reasoning import Suggestion
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.relations import describe_edge
from edgewise_reasoner.suggestions.candidate import Candidate
from edgewise_reasoner.suggestions.weighing import Pool

BANDS = {"perfect": 0.9, "good": 0.7, "possible": 0.5, "poor": 0}
"""The confidence from which each begins."""


def worded(pool: Pool, flow: Flow, candidate: Candidate) -> Suggestion:
    edge, confidence = candidate.edge, round(candidate.confidence, 3)
    target = flow.nodes[edge.target].node
    # Where the completed canvas has bound an input, that is what accepting the edges gives.
    bindings = {name: target.inputs.get(name, proposed) for name, proposed in candidate.bindings.items()}
    bound = flow.catalog.resolve(target.model_copy(update={"inputs": target.inputs | bindings}))
    relation = describe_edge(edge, flow.nodes[edge.source], bound)
    return Suggestion(
        source=edge.source,
        outcome=edge.outcome,
        target=edge.target,
        confidence=confidence,
        band=next(band for band, floor in BANDS.items() if confidence >= floor),
        reason=pool.explain(candidate),
        bindings=bindings,
        relation_type=relation.relation_type,
        relation_label=candidate.label or relation.relation_label,
        relation_wording=relation.relation_wording.model_copy(update={"confidence": confidence}),
        worded_by_model=candidate.label is not None,
    )
