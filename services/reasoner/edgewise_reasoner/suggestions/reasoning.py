"""From a canvas to the reply: suggestions in words, and the findings."""

from statistics import fmean

from edgewise.models.common import FieldError
from edgewise.models.reasoning import Reasoning, ReasonOptions, Suggestion
from edgewise_core.canvas import Canvas
from edgewise_core.catalog import Catalog
from edgewise_core.completion import complete, complete_with
from edgewise_core.findings import findings
from edgewise_core.flow import Flow
from edgewise_core.relations import describe_edge
from edgewise_platform.refusals import Invalid
from edgewise_reasoner.suggestions.candidates import Candidate
from edgewise_reasoner.suggestions.choice import alternatives, completion

_MOST_REASONS = 8


def reason(canvas: Canvas, catalog: Catalog, options: ReasonOptions) -> Reasoning:
    flow = Flow(complete(canvas, catalog), catalog)
    if options.node_id is not None and options.node_id not in flow.nodes:
        error = FieldError(
            pointer="/node_id", detail=f"There is no node {options.node_id[:80]!r} on this canvas"
        )
        raise Invalid.fields("invalid_request", [error])
    if not options.suggest:
        return Reasoning(
            **vars(findings(flow)), reasoning="Only the given edges were examined.", confidence=0
        )

    if options.node_id is not None:
        chosen = alternatives(flow, options.node_id)
    elif chosen := completion(flow):
        additions = [(candidate.edge, candidate.bindings) for candidate in chosen]
        flow = Flow(complete_with(flow.canvas, catalog, additions), catalog)
    reasons = " ".join(candidate.reason for candidate in chosen[:_MOST_REASONS])
    return Reasoning(
        **vars(findings(flow)),
        suggested_edges=[_suggestion(flow, candidate) for candidate in chosen],
        reasoning=reasons or "The nodes' ports and paths call for no further edge.",
        confidence=round(fmean(candidate.confidence for candidate in chosen), 3) if chosen else 0,
    )


def _suggestion(flow: Flow, candidate: Candidate) -> Suggestion:
    edge = candidate.edge
    target = flow.nodes[edge.target].node
    # Where the completed canvas has bound an input, that is what accepting the edges gives.
    bindings = {name: target.inputs.get(name, proposed) for name, proposed in candidate.bindings.items()}
    bound = flow.catalog.resolve(target.model_copy(update={"inputs": target.inputs | bindings}))
    relation = describe_edge(edge, flow.nodes[edge.source], bound)
    return Suggestion(
        source=edge.source,
        outcome=edge.outcome,
        target=edge.target,
        confidence=candidate.confidence,
        reason=candidate.reason,
        bindings=bindings,
        relation_type=relation.relation_type,
        relation_label=relation.relation_label,
        relation_wording=relation.relation_wording.model_copy(update={"confidence": candidate.confidence}),
    )
