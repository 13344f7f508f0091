"""Rules about sub-workflows."""

from collections.abc import Iterator

from edgewise_core.catalog import Catalog
from edgewise_core.diagnostics import Diagnostic, Place
from edgewise_core.flow import Flow
from edgewise_core.graph import Graph
from edgewise_core.nodes.sub_workflow import Call, callees


def call_graph(catalog: Catalog) -> Graph:
    workflows = catalog.workflows
    return Graph(
        workflows,
        ((name, callee) for name in workflows for callee in callees(workflows[name]) & workflows.keys()),
    )


def sub_workflows(flow: Flow) -> Iterator[Diagnostic]:
    workflows, calls = flow.catalog.workflows, call_graph(flow.catalog)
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
