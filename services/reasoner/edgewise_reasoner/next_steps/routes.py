import asyncio

from edgewise.models.advice import NextNodes, SuggestedBindings
from edgewise_core.canvas import ERROR
from edgewise_core.canvas.marks import INPUTS
from edgewise_core.changes.editing.operations import SetInput
from edgewise_core.nodes.catalog import TypedNode
from edgewise_platform.activities import listed_activities
from edgewise_platform.refusals import Invalid, NotFound
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router
from edgewise_reasoner.habits import Subject
from edgewise_reasoner.next_steps.choices import shipped_weights
from edgewise_reasoner.next_steps.following import next_nodes
from edgewise_reasoner.next_steps.reading import FIELDS, Readable
from edgewise_reasoner.parts import Reasoner
from edgewise_reasoner.subjects import Asked

routes = router("suggestions")

_MOST_INPUTS = 100
_LIKELY = 0.5
_CREDENTIALS = ("bearer_token", "basic_auth", "mcp_auth", "token")
"""Inputs that should be bound to a secret."""


@routes.get("/workflows/{workflow_id}/reason/next-nodes")
async def suggest_next_nodes(
    caller: Viewer, subject: Asked, reasoner: Reasoner, after: str, outcome: str | None = None
) -> NextNodes:
    """The types that authors put after a node, or after one of its outcomes."""
    step = _step(subject, after)
    if step.outcomes and outcome not in (None, ERROR, *step.outcomes):
        known = ", ".join((*step.outcomes[:20], ERROR))
        raise Invalid("invalid_request", f"{step.title} has no such outcome. Use one of: {known}.")
    async with reasoner.database.session() as session:
        listed = await listed_activities(session, caller.tenant_id)
    suggestions = await asyncio.to_thread(
        next_nodes,
        subject.flow,
        step,
        outcome,
        activities={name: each.type for name, each in listed.items()},
        weights=shipped_weights(),
        habits=subject.choices,
    )
    return NextNodes(workflow_id=subject.line, version=subject.version, suggestions=suggestions)


@routes.get("/workflows/{workflow_id}/reason/bindings")
async def suggest_bindings(subject: Asked, node_id: str) -> SuggestedBindings:
    """What a node's inputs and formulas could read. Draw the edge into it first."""
    return await asyncio.to_thread(_bindings, subject, _step(subject, node_id))


def _bindings(subject: Subject, step: TypedNode) -> SuggestedBindings:
    readable, weights, habits = Readable(subject.flow, step), shipped_weights(), subject.choices
    node, ports = step.node, step.ports.inputs
    free = [name for name in ports if name not in node.inputs or INPUTS + name in (node.derived or {})]
    inputs = {
        name: readable.suggested(name, weights, habits)
        for name in free[:_MOST_INPUTS]
        if name not in _CREDENTIALS
    }
    return SuggestedBindings(
        workflow_id=subject.line,
        version=subject.version,
        inputs=inputs,
        fields=readable.suggested(FIELDS, weights, habits),
        operations=[
            SetInput(op="set_input", node_id=step.id, name=name, expression=sources[0].expression)
            for name, sources in inputs.items()
            if sources
            and ports[name].required
            and name not in node.inputs
            and sources[0].confidence >= _LIKELY
        ],
    )


def _step(subject: Subject, node_id: str) -> TypedNode:
    if node_id not in subject.flow.nodes:
        raise NotFound("node_not_found", f"There is no node {node_id[:80]!r} in version {subject.version}.")
    return subject.flow.nodes[node_id]
