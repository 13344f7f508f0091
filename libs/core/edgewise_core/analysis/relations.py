"""Puts an edge into words, from the ports and bindings at its ends."""

from dataclasses import dataclass
from typing import NamedTuple

from edgewise_core.analysis.compatibility import Incompatibility
from edgewise_core.canvas import Edge, RelationType, Wording
from edgewise_core.canvas.ports import Port, may_fit
from edgewise_core.language.expressions import FormulaExpression, plain_path
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject

# No whole numbers: JavaScript would send 1.0 back as 1, and the wording would look edited.
DIRECT_CONFIDENCE = 0.98
ORDER_CONFIDENCE = 0.85
BUNDLE_CONFIDENCE = 0.7
MISMATCH_CONFIDENCE = 0.3

_LONGEST_NOTE = 500
_UNDECLARED = Port()
_VERBS: dict[RelationType, str] = {
    "data-flow": "outputs",
    "transformation": "transforms",
    "conditional": "routes-to",
    "dependency": "must-complete-before",
    "parallel": "runs-alongside",
}


@dataclass(frozen=True, slots=True)
class Relation:
    relation_type: RelationType
    relation_label: str
    relation_wording: Wording
    metadata: JsonObject


class _Reading(NamedTuple):
    """One way to read an edge."""

    relation_type: RelationType
    label: str
    source_output: str
    target_input: str
    connection_type: str
    confidence: float
    notes: str
    output_type: str | None = None
    input_type: str | None = None


def describe_edge(
    edge: Edge, source: TypedNode, target: TypedNode, mismatch: Incompatibility | None = None
) -> Relation:
    reading = _mismatch(source, target, mismatch) if mismatch else _read(edge, source, target)
    relation_type = edge.relation_type or reading.relation_type
    wording = Wording(
        verb=_VERBS[relation_type],
        source_output=reading.source_output,
        target_input=reading.target_input,
        connection_type=reading.connection_type,
        confidence=reading.confidence,
        notes=reading.notes,
    )
    types = {"output_type": reading.output_type, "input_type": reading.input_type}
    metadata = {
        "source_activity": source.type.title,
        "target_activity": target.type.title,
        **(types if reading.output_type else {}),
        "compatibility_score": reading.confidence,
        "requires_transformation": mismatch is not None,
    }
    return Relation(relation_type, reading.label, wording, metadata)


def _read(edge: Edge, source: TypedNode, target: TypedNode) -> _Reading:
    if edge.orders and edge.relation_type != "dependency":
        if edge.outcome and source.outcomes != (edge.outcome,):
            return _branch(edge.outcome, edge.label or edge.outcome, source, target)
        if feeds := target.feeds.get(source.id):
            return _data_flow(source, target, feeds)
    verb = "must complete before" if edge.orders else "runs alongside"
    label = f"{source.title} {verb} {target.title}"
    notes = "This edge sets the order." if edge.orders else "This edge orders nothing."
    return _Reading("dependency", label, "completion", "start", "sequence", ORDER_CONFIDENCE, notes)


def _branch(outcome: str, caption: str, source: TypedNode, target: TypedNode) -> _Reading:
    label = f"{source.title} routes to {target.title} on {caption}"
    notes = f"Taken {source.outcome_reasons.get(outcome, f'on the outcome {outcome}')[:_LONGEST_NOTE]}."
    return _Reading("conditional", label, f"outcome {outcome}", "start", "branch", DIRECT_CONFIDENCE, notes)


def _mismatch(source: TypedNode, target: TypedNode, found: Incompatibility) -> _Reading:
    return _Reading(
        "data-flow",
        f"{source.title} outputs {found.source_gives} → {target.title} requires {found.target_needs}",
        found.source_gives,
        found.target_needs,
        "requires-transformer",
        MISMATCH_CONFIDENCE,
        f"{found.reason}. {found.suggestion}.",
    )


def _data_flow(source: TypedNode, target: TypedNode, feeds: dict[str, list[str]]) -> _Reading:
    field, outputs = next(iter(feeds.items()))
    name = field.removeprefix("inputs.")
    outputs = list(dict.fromkeys(outputs))
    given = source.ports.outputs.get(outputs[0], _UNDECLARED)
    wanted = target.ports.inputs.get(name, _UNDECLARED)
    listed = ", ".join(outputs)
    if field.startswith("inputs."):
        use = f"requires {name}" if wanted.required else f"takes {name}"
    else:
        name, use = (
            ("condition", "tests it") if field == "config" else (field.removeprefix("writes."), "stores it")
        )
    expression = target.node.inputs.get(name) if field.startswith("inputs.") else None
    if isinstance(expression, FormulaExpression) and not plain_path(expression):
        use = f"computes {name}"
    is_bundle = wanted.bundle and (len(outputs) > 1 or not may_fit(given.json_schema, wanted.json_schema))
    return _Reading(
        "transformation" if source.type.transforms else "data-flow",
        f"{source.title} outputs {listed} → {target.title} {use}",
        "; ".join(source.ports.outputs.get(output, _UNDECLARED).describe(output) for output in outputs),
        wanted.describe(name),
        "bundle" if is_bundle else "direct-map",
        BUNDLE_CONFIDENCE if is_bundle else DIRECT_CONFIDENCE,
        f"The {name} of {target.title} {'bundles' if is_bundle else 'reads'} the {listed} of {source.title}.",
        "object" if is_bundle else given.type_name,
        wanted.type_name,
    )
