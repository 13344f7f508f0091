"""Edges along which the data that is needed cannot flow, and edges that make no sense."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from edgewise_core.analysis.bindings import Binder, unbound_inputs
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import Edge
from edgewise_core.canvas.ports import Port, fits
from edgewise_core.language.expressions import plain_path
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, canonical, preview
from edgewise_core.values.schemas import look_up


@dataclass(frozen=True, slots=True)
class Incompatibility:
    edge: Edge
    kind: Literal["no_outputs", "no_inputs", "type_mismatch", "semantic"]
    reason: str
    suggestion: str
    source_gives: str
    target_needs: str


def incompatibilities(flow: Flow) -> Iterator[Incompatibility]:
    """Those that keep a workflow from running."""
    binder, sources = Binder(flow), Sources(flow)
    for target in flow.steps:
        unfed = {
            name: port
            for name, port in unbound_inputs(target).items()
            if not flow.ancestors(target.id) & binder.providers(port)
            and not binder.bind(target.id, name, port)
        }
        for edge in flow.incoming[target.id]:
            if found := _examine(edge, sources.typed(flow.nodes[edge.source]), target, unfed):
                yield found


def _examine(
    edge: Edge, source: TypedNode, target: TypedNode, unfed: dict[str, Port]
) -> Incompatibility | None:
    if _only_orders(edge):
        return None
    # An edge that names an outcome is there to route, as after an approval or a failure.
    gives_nothing = source.type.kind == "activity" and not source.ports.outputs and edge.outcome is None
    if not (gives_nothing or unfed):
        return None
    gives, needs = _listing(source.ports.outputs), _listing(unfed or target.ports.inputs)
    if gives_nothing:
        reason = f"{source.title} produces no outputs"
        suggestion = "Make it the last step, or mark the edge as a dependency if only the order matters"
        return Incompatibility(edge, "no_outputs", reason, suggestion, gives, needs)
    reason = f"{target.title} needs {needs}, and nothing before it gives a value of that type"
    suggestion = "Give the input a value, or add a transformer that produces it"
    return Incompatibility(edge, "type_mismatch", reason, suggestion, gives, needs)


def oddities(flow: Flow) -> Iterator[Incompatibility]:
    """Edges that can run, but probably not as their author means them to."""
    sources = Sources(flow)
    for target in flow.steps:
        for edge in flow.incoming[target.id]:
            if not _only_orders(edge) and (
                found := _oddity(edge, sources.typed(flow.nodes[edge.source]), target)
            ):
                yield found


def _oddity(edge: Edge, source: TypedNode, target: TypedNode) -> Incompatibility | None:
    def found(kind: Literal["no_inputs", "semantic"], reason: str, suggestion: str) -> Incompatibility:
        gives, needs = _listing(source.ports.outputs), _listing(target.ports.inputs)
        return Incompatibility(edge, kind, reason, suggestion, gives, needs)

    if clash := next(_clashes(source, target), None):
        return found("semantic", clash, "Give the input another value, or convert it with a transformer")
    if edge.outcome or source.id in target.feeds:
        return None
    if name := wanted_back(edge, source, target):
        reason = f"{source.title} needs the {name} that {target.title} gives, so the edge points backwards"
        return found("semantic", reason, "Reverse the edge")
    if target.type.kind in ("activity", "external") and not target.ports.inputs and source.ports.outputs:
        suggestion = "Make it a first step, or mark the edge as a dependency if only the order matters"
        return found("no_inputs", f"{target.title} accepts no inputs", suggestion)
    return None


def wanted_back(edge: Edge, source: TypedNode, target: TypedNode) -> str | None:
    """An input that the source lacks and the target gives, if the edge carries nothing the other way."""
    if edge.outcome or source.id in target.feeds:
        return None
    given = target.ports.outputs
    lacking = unbound_inputs(source).items()
    return next(
        (name for name, port in lacking if name in given and fits(given[name].json_schema, port.json_schema)),
        None,
    )


def _clashes(source: TypedNode, target: TypedNode) -> Iterator[str]:
    for name, expression in target.node.inputs.items():
        is_fed = f"inputs.{name}" in target.feeds.get(source.id, ())
        if is_fed and (path := plain_path(expression)) and name in target.ports.inputs:
            given = look_up(source.output_schema, path.parts[1:])
            if given and (why := disagreement(given.schema, target.ports.inputs[name].json_schema)):
                yield f"{target.title} reads its {name} from {source.title}, but {why}"


def disagreement(given: JsonObject, wanted: JsonObject) -> str | None:
    """Why a value of the right type still means something else, if the schemas say so."""
    for keyword in ("format", "contentMediaType"):
        if keyword in given and keyword in wanted and given[keyword] != wanted[keyword]:
            return f"its {keyword} is {preview(given[keyword])} and not {preview(wanted[keyword])}"
    offered, accepted = given.get("enum"), wanted.get("enum")
    if isinstance(offered, list) and isinstance(accepted, list):
        is_apart = set(map(canonical, offered)).isdisjoint(map(canonical, accepted))
        return "none of its possible values is accepted" if is_apart else None
    return None


def _only_orders(edge: Edge) -> bool:
    """By its author's word."""
    return edge.relation_type == "dependency" and "relation_type" not in (edge.derived or {})


def _listing(ports: dict[str, Port]) -> str:
    return ", ".join(f"{name} ({port.type_name})" for name, port in ports.items()) or "nothing"
