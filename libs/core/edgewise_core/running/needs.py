"""What a run may leave out, if only some of its outputs are asked for."""

from collections.abc import Collection

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import reachable_from


def unneeded_nodes(flow: Flow, outputs: Collection[str]) -> frozenset[str]:
    """Only nodes that just compute. So asking for less never passes by an approval, a call or an end."""
    bindings = flow.canvas.contract.output_bindings
    reads = (read.path for name in outputs if name in bindings for read in bindings[name].reads())
    top = flow.steps_in[None]
    needed = reachable_from(
        [
            *(path.head for path in reads if path.root == "nodes"),
            *(step.id for step in top if step.type.kind != "step" or not step.pure_config or step.writes),
        ],
        lambda node_id: (edge.source for edge in flow.incoming[node_id]),
    )
    return frozenset(step.id for step in top if step.id not in needed)
