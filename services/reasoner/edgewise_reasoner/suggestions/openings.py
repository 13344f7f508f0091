"""Where a canvas has room for another edge."""

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.nodes.catalog import TypedNode
from edgewise_reasoner.roles import may_follow, may_lead


class Openings:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        steps, set_of = flow.steps, flow.graph.set_of
        self._may_lead = set_of(step.id for step in steps if may_lead(step))
        self.with_outputs = set_of(step.id for step in steps if step.ports.outputs)
        self.starts = set_of(step.id for step in steps if step.type.kind == "entry")
        self.dead_ends = set_of(
            step.id
            for step in steps
            if not flow.outgoing[step.id] and not step.config.outcomes_needing_edges()
        )
        self.free_outcomes = {step.id: free for step in steps if (free := self._free_outcomes(step))}
        self.branching = set_of(self.free_outcomes)
        self._guards = set_of(edge.source for edge in flow.canvas.edges if edge.outcome) | set_of(
            step.id for step in steps if step.type.refusals
        )

    def sources_for(self, target: TypedNode) -> NodeSet:
        """The nodes from which a new edge could lead to it: on its level, and closing no cycle."""
        flow, graph = self._flow, self._flow.graph
        if target.type.kind == "note" or not may_follow(target):
            return 0
        taken = graph.onward[target.id] | graph.set_of(graph.parents[target.id])
        return flow.members[flow.level_of[target.id]] & self._may_lead & ~taken

    def would_widen(self, source: str, target: str) -> bool:
        """A node runs if any of its edges is taken, so a new one may lead around a branch that guards it."""
        flow = self._flow
        if not flow.incoming[target] or flow.nodes[target].node.join == "all":
            return False
        runs_anyway = flow.certainty.follows_from(source) & flow.graph.bit(target)
        return bool(flow.ancestors(target) & self._guards) and not runs_anyway

    def _free_outcomes(self, step: TypedNode) -> list[str]:
        named = {edge.outcome for edge in self._flow.outgoing[step.id]}
        needing = () if None in named else step.config.outcomes_needing_edges()
        return [outcome for outcome in needing if outcome not in named]
