"""Finds a source for each required input that the author left unbound."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas.ports import Port, fits
from edgewise_core.language.expressions import Expression, ObjectExpression, path_to
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, canonical, schemas


@dataclass(frozen=True, slots=True)
class Tie:
    """Several ancestors are equally near."""

    node_ids: list[str]


def unbound_inputs(node: TypedNode) -> dict[str, Port]:
    return {
        name: port
        for name, port in node.ports.inputs.items()
        if port.required and name not in node.node.inputs
    }


def bundle_of(parents: list[TypedNode]) -> ObjectExpression:
    """One parent's outputs by name; several parents' by node, then by name."""
    bundles: dict[str, Expression] = {
        parent.id: ObjectExpression(
            object={name: path_to("nodes", parent.id, name) for name in parent.ports.outputs}
        )
        for parent in parents
    }
    match list(bundles.values()):
        case [ObjectExpression() as only]:
            return only
    return ObjectExpression(object=bundles)


class Binder:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._workflow_inputs = schemas.properties(flow.input_schema)
        self._schemas: dict[str, JsonObject] = {}
        self._providers: dict[tuple[str | None, str], NodeSet] = {}
        self._nearest: dict[tuple[str, NodeSet], list[str]] = {}

    @cached_property
    def _outputs(self) -> dict[str | None, dict[str, NodeSet]]:
        """Nodes by the name of an output (None: any name), then by its type. Most saves bind nothing."""
        found: dict[str | None, dict[str, NodeSet]] = defaultdict(lambda: defaultdict(int))
        for node in map(Sources(self._flow).typed, self._flow.steps):
            for name, port in node.ports.outputs.items():
                key = canonical(port.type)
                self._schemas[key] = port.json_schema
                for by_type in (found[name], found[None]):
                    by_type[key] |= self._flow.graph.bit(node.id)
        return found

    def providers(self, port: Port, name: str | None = None) -> NodeSet:
        """The nodes with an output that fits the port and, if one is given, has this name."""
        key = name, canonical(port.type)
        if key not in self._providers:
            self._providers[key] = 0
            for type_key, nodes in self._outputs[name].items():
                if fits(self._schemas[type_key], port.json_schema):
                    self._providers[key] |= nodes
        return self._providers[key]

    def bind(self, node_id: str, name: str, port: Port) -> Expression | Tie | None:
        flow = self._flow
        certain = self._flow.certainty.ancestors(node_id)
        if candidates := certain & self.providers(port, name):
            nearest = self._find_nearest(node_id, candidates)
            return path_to("nodes", nearest[0], name) if len(nearest) == 1 else Tie(nearest)
        parents = [
            flow.nodes[parent] for parent in flow.graph.parents[node_id] if certain & flow.graph.bit(parent)
        ]
        if port.bundle and (givers := [parent for parent in parents if parent.ports.outputs]):
            return bundle_of(givers)
        if name in self._workflow_inputs and fits(self._workflow_inputs[name], port.json_schema):
            return path_to("input", name)
        match [parent for parent in parents if parent.type.transforms]:
            case [transformer] if len(unbound_inputs(flow.nodes[node_id])) == 1:
                return path_to("nodes", transformer.id, next(iter(transformer.ports.outputs)))
        return None

    def _find_nearest(self, node_id: str, candidates: NodeSet) -> list[str]:
        """The candidates that are the fewest edges away."""
        graph = self._flow.graph
        if candidates.bit_count() == 1:
            return list(graph.members(candidates))
        level, seen = {node_id}, {node_id}
        while not (found := sorted(ancestor for ancestor in level if candidates & graph.bit(ancestor))):
            # Reusing an earlier answer keeps a long chain of readers linear.
            if len(level) == 1 and (found := self._nearest.get((min(level), candidates), [])):
                break
            level = {parent for child in level for parent in self._one_step_back(child)} - seen
            seen |= level
        self._nearest[node_id, candidates] = found
        return found

    def _one_step_back(self, node_id: str) -> list[str]:
        return self._flow.graph.parents[node_id] or list(self._flow.containers_around(node_id))[:1]
