"""Rules about sub-workflows."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import Graph
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.nodes.sub_workflow import Call, callees


def sub_workflows(flow: Flow) -> Iterator[Diagnostic]:
    workflows = flow.catalog.workflows
    # One with a scope of its own was checked within that scope when it was published.
    callers = workflows.keys() - flow.catalog.scopes.keys()
    calls = Graph(
        workflows, ((name, to) for name in callers for to in callees(workflows[name]) & workflows.keys())
    )
    recursive = calls.set_of(end for link in calls.back_links for end in link)
    for step in flow.steps:
        if not isinstance(step.config, Call):
            continue
        place, callee = Place(step.id, "config.workflow_id"), step.config.workflow_id
        if callee not in workflows:
            message = f"{step.title} calls {callee!r}, which does not exist or is archived."
            yield place.error("unknown_workflow", message, "Create or import it, or call another.")
        elif culprits := calls.onward[callee] & recursive:
            message = (
                f"{step.title} leads to {next(calls.members(culprits))!r}, which ends up calling itself."
            )
            yield place.error("recursive_sub_workflow", message, "Remove one of the calls.")


RULES = (sub_workflows,)
