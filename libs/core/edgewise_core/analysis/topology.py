"""A canvas with its node types resolved and its edges put in order.

The top level and the inside of each container are *levels*, named by their container (None: the top).
No edge joins two levels, so one graph holds them all as separate parts.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from edgewise_core.analysis.graph import Graph, Level, NodeSet, reachable_from
from edgewise_core.canvas import ERROR, Canvas, Edge
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.nodes.containers import Container
from edgewise_core.nodes.dmn.service import DecisionModel, Service
from edgewise_core.values import JsonObject
from edgewise_core.values.schemas import inline_refs

DEEPEST_LEVEL = 16


def _with_services_linked(nodes: dict[str, TypedNode]) -> dict[str, TypedNode]:
    """What a DMN decision service means depends on the nodes around it."""
    services = {key: node.config for key, node in nodes.items() if isinstance(node.config, Service)}
    if not services:
        return nodes
    model = DecisionModel([(each.node, each.config) for each in nodes.values()])
    return nodes | {key: replace(nodes[key], config=each.within(model)) for key, each in services.items()}


class Topology:
    def __init__(self, canvas: Canvas, catalog: Catalog) -> None:
        self.canvas = canvas
        self.catalog = catalog
        self.nodes = _with_services_linked({node.id: catalog.resolve(node) for node in canvas.nodes})
        self.input_schema = inline_refs(canvas.contract.input or {})
        self.state_schema: JsonObject = {"properties": {}} | inline_refs(canvas.contract.state or {})
        self.output_schema = inline_refs(canvas.contract.output or {})
        self.level_of = {node_id: self._container_of(node_id) for node_id in self.nodes}
        """A node whose `parent` is not usable counts as being at the top."""
        ordering = [
            e for e in canvas.edges if e.orders and self.level_of[e.source] == self.level_of[e.target]
        ]
        sort_keys = {node.id: node.sorts_as for node in canvas.nodes if node.sorts_as}
        self.graph = Graph(self.nodes, ((edge.source, edge.target) for edge in ordering), sort_keys)
        self.incoming: dict[str, list[Edge]] = {node_id: [] for node_id in self.nodes}
        self.outgoing: dict[str, list[Edge]] = {node_id: [] for node_id in self.nodes}
        for edge in ordering:
            if (edge.source, edge.target) not in self.graph.back_links:
                self.incoming[edge.target].append(edge)
                self.outgoing[edge.source].append(edge)

    def _container_of(self, node_id: str) -> Level:
        parent = outer = self.nodes[node_id].node.parent
        if parent not in self.nodes or self.nodes[parent].type.kind not in (
            "container",
            "external",
            "unknown",
        ):
            return None
        for _ in range(DEEPEST_LEVEL):
            outer = self.nodes[outer].node.parent if outer in self.nodes else None
        return parent if outer is None else None

    @cached_property
    def steps(self) -> list[TypedNode]:
        """The nodes other than comments, in the fixed order."""
        return [node for node_id in self.graph.order if (node := self.nodes[node_id]).type.kind != "note"]

    @cached_property
    def steps_in(self) -> dict[Level, list[TypedNode]]:
        levels: dict[Level, list[TypedNode]] = defaultdict(list, {None: []})
        for step in self.steps:
            levels[self.level_of[step.id]].append(step)
        return dict(levels)

    @cached_property
    def members(self) -> dict[Level, NodeSet]:
        return {level: self.graph.set_of(step.id for step in steps) for level, steps in self.steps_in.items()}

    @cached_property
    def entries(self) -> dict[Level, list[str]]:
        """Where a run starts, and each round of each container."""
        entries = {
            level: [step.id for step in steps if not self.incoming[step.id]]
            for level, steps in self.steps_in.items()
        }
        top = self.steps_in[None]
        chosen = [step.id for step in top if step.id == self.canvas.contract.entry]
        entries[None] = chosen or [step.id for step in top if step.type.kind == "entry"] or entries[None]
        return entries

    @cached_property
    def reachable(self) -> set[str]:
        return reachable_from(
            self.entries[None],
            lambda node_id: (*self.graph.children[node_id], *self.entries.get(node_id, ())),
        )

    def containers_around(self, node_id: str) -> Iterator[str]:
        """Innermost first."""
        level = self.level_of[node_id]
        while level is not None:
            yield level
            level = self.level_of[level]

    def has_isolated_rounds(self, node_id: str) -> bool:
        config = self.nodes[node_id].config
        return isinstance(config, Container) and not config.is_sequential

    def ancestors(self, node_id: str) -> NodeSet:
        """Those of the containers around it too: all the nodes that it may read."""
        found = self.graph.ancestors[node_id]
        for container in self.containers_around(node_id):
            found |= self.graph.ancestors[container]
        return found

    def is_refusal(self, node_id: str, outcome: str | None) -> bool:
        """Whether an outcome passes by the edges that name none."""
        node_type = self.nodes[node_id].type
        return outcome == ERROR or outcome in node_type.refusals or outcome in node_type.setbacks

    def is_veto(self, node_id: str, outcome: str) -> bool:
        """Whether an outcome is a rejection or a time-out that no edge names."""
        return outcome in self.nodes[node_id].type.refusals and not self.handles(node_id, outcome)

    def takes(self, edge: Edge, outcome: str) -> bool:
        """Whether an edge is taken when its source finishes with this outcome."""
        return edge.outcome == outcome if edge.outcome else not self.is_refusal(edge.source, outcome)

    def handles(self, node_id: str, outcome: str) -> bool:
        """Whether an edge of the node names this outcome."""
        return any(edge.outcome == outcome for edge in self.outgoing[node_id])

    @cached_property
    def live_incoming(self) -> dict[str, list[Edge]]:
        """Without the edges that can never be taken, unless the node itself is never reached."""
        reachable = self.reachable
        return {
            node_id: [edge for edge in edges if edge.source in reachable or node_id not in reachable]
            for node_id, edges in self.incoming.items()
        }
