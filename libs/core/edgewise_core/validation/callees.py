"""Validation that goes on into the sub-workflows. Saves leave this out; running and publishing need it."""

from functools import reduce
from operator import or_

from edgewise_core.diagnostics import Diagnostic, Place, errors_in
from edgewise_core.flow import Flow
from edgewise_core.limits import Limits
from edgewise_core.nodes.sub_workflow import callee_of, callees
from edgewise_core.validation import calls, validate


def validate_with_callees(flow: Flow, limits: Limits) -> list[Diagnostic]:
    """Also whatever is wrong further down, as an error on each call that leads to it."""
    own = validate(flow)
    if any(found.code == "recursive_sub_workflow" for found in own):
        return own
    graph, workflows = calls.call_graph(flow.catalog), flow.catalog.workflows
    faults: dict[str, str] = {}
    depths: dict[str, int] = {}
    called = callees(flow.canvas) & workflows.keys()
    below = reduce(or_, (graph.onward[callee] for callee in called), 0)
    for name in reversed(list(graph.members(below))):
        depths[name] = 1 + max((depths[callee] for callee in graph.children[name]), default=0)
        if errors := errors_in(validate(Flow(workflows[name], flow.catalog))):
            faults[name] = f"{name} is not valid: {errors[0].message}"
        elif depths[name] > limits.max_call_depth:
            faults[name] = (
                f"calls are nested more than {limits.max_call_depth} deep (the limit max_call_depth)."
            )
        elif inherited := next((faults[callee] for callee in graph.children[name] if callee in faults), None):
            faults[name] = inherited
    further_down = [
        Place(node.id, "config.workflow_id").error(
            "invalid_sub_workflow",
            f"{node.title} cannot run, as {faults[callee]}",
            "Mend that workflow first.",
        )
        for node in flow.canvas.nodes
        if (callee := callee_of(node)) and callee in faults
    ]
    return further_down + own
