"""A canvas with its node types resolved and its edges put in order."""

from functools import cached_property

from edgewise_core.canvas import ERROR, Canvas, Edge
from edgewise_core.catalog import Catalog, TypedNode
from edgewise_core.graph import Graph


class Flow:
    def __init__(self, canvas: Canvas, catalog: Catalog) -> None:
        self.canvas = canvas
        self.catalog = catalog
        self.nodes = {node.id: catalog.resolve(node) for node in canvas.nodes}
        ordering = [edge for edge in canvas.edges if edge.orders]
        self.graph = Graph(self.nodes, ((edge.source, edge.target) for edge in ordering))
        self.incoming: dict[str, list[Edge]] = {node_id: [] for node_id in self.nodes}
        self.outgoing: dict[str, list[Edge]] = {node_id: [] for node_id in self.nodes}
        for edge in ordering:
            if (edge.source, edge.target) not in self.graph.back_links:
                self.incoming[edge.target].append(edge)
                self.outgoing[edge.source].append(edge)

    @cached_property
    def steps(self) -> list[TypedNode]:
        """The nodes other than comments, in the fixed order."""
        return [node for node_id in self.graph.order if (node := self.nodes[node_id]).type.kind != "note"]

    @cached_property
    def entries(self) -> list[str]:
        if self.canvas.contract.entry in self.nodes:
            return [self.canvas.contract.entry]
        starts = [node.id for node in self.steps if node.type.kind == "entry"]
        return starts or [node.id for node in self.steps if not self.incoming[node.id]]

    @cached_property
    def reachable(self) -> set[str]:
        found = set(self.entries)
        for node_id in self.graph.order:
            if node_id in found:
                found.update(self.graph.children[node_id])
        return found

    def is_refusal(self, node_id: str, outcome: str | None) -> bool:
        """Whether an outcome passes by the edges that name none."""
        return outcome == ERROR or outcome in self.nodes[node_id].type.refusals

    def takes(self, edge: Edge, outcome: str) -> bool:
        """Whether an edge is taken when its source finishes with this outcome."""
        return edge.outcome == outcome if edge.outcome else not self.is_refusal(edge.source, outcome)

    def handles(self, node_id: str, outcome: str) -> bool:
        """Whether an edge of the node names this outcome."""
        return any(edge.outcome == outcome for edge in self.outgoing[node_id])

    def live_incoming(self, node_id: str) -> list[Edge]:
        """Leaves out edges that can never be taken, unless the node itself is never reached."""
        if node_id not in self.reachable:
            return self.incoming[node_id]
        return [edge for edge in self.incoming[node_id] if edge.source in self.reachable]
