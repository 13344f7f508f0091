"""What a person should be told about how a canvas is connected."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field

from edgewise_core.analysis.compatibility import Incompatibility, incompatibilities, oddities
from edgewise_core.analysis.flow import Flow


class IncompatibleEdge(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    source: str
    target: str
    kind: str
    """`no_outputs`, `no_inputs`, `type_mismatch` or `semantic`."""
    blocks_run: bool
    reason: str
    source_needs: str
    """What the source would have to give."""
    target_needs: str
    suggestion: str


class Findings(BaseModel):
    incompatible_edges: list[IncompatibleEdge] = Field(default_factory=list)
    disconnected_nodes: list[str] = Field(default_factory=list)
    user_alerts: list[str] = Field(default_factory=list)


def faulty_edges(flow: Flow, doubts: Iterable[Incompatibility] = ()) -> list[Incompatibility]:
    """One finding for an edge, the gravest. `doubts` are the caller's own."""
    found: dict[tuple[str, str | None, str], Incompatibility] = {}
    for fault in (*incompatibilities(flow), *oddities(flow), *doubts):
        found.setdefault(fault.edge.route, fault)
    return list(found.values())


def findings(flow: Flow, faults: Iterable[Incompatibility] | None = None) -> Findings:
    result = Findings()
    for found in faulty_edges(flow) if faults is None else faults:
        source, target = found.edge.source, found.edge.target
        result.incompatible_edges.append(
            IncompatibleEdge(
                source=source,
                target=target,
                kind=found.kind,
                blocks_run=found.kind in ("no_outputs", "type_mismatch"),
                reason=found.reason,
                source_needs="any output" if found.kind == "no_outputs" else found.target_needs,
                target_needs=found.target_needs,
                suggestion=found.suggestion,
            )
        )
        result.user_alerts.append(
            f"\N{WARNING SIGN}\ufe0f  {source} → {target}: {found.reason}. {found.suggestion}."
        )
        if found.kind == "type_mismatch" and flow.nodes[source].ports.outputs:
            result.user_alerts.append(
                f"\N{INFORMATION SOURCE}\ufe0f  To connect {source} → {target}, "
                f"use a transformer to map: {found.source_gives} → {found.target_needs}"
            )
    connected = {end for edge in flow.canvas.edges for end in (edge.source, edge.target)}
    for step in flow.steps_in[None]:  # inside a container, a step with no edges runs in every round
        if step.id not in connected:
            result.disconnected_nodes.append(step.id)
            result.user_alerts.append(
                f"\N{ELECTRIC PLUG} Node '{step.title}' has no connections. "
                "Consider adding edges or removing it."
            )
    return result
