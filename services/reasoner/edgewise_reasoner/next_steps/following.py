"""The type of the node to put after another."""

from collections import Counter
from collections.abc import Iterator, Mapping

from edgewise.models.advice import NextNode
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR
from edgewise_core.canvas.ports import fits
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, TypedNode
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.values import schemas
from edgewise_reasoner.next_steps.choices import Habit, Option, Weights, chances
from edgewise_reasoner.next_steps.operations import suited_operations

_MOST_LISTED = 5
_DEEP = 4
_KIN = {"compute": "calculation", "decision_table": "calculation", "trigger": "start"}
"""Types that the public workflows lack, and the ones that are used as they are."""


def kind_of(step: TypedNode) -> str:
    """A tenant's own words are never a trait."""
    name = _KIN.get(step.node.type, step.node.type)
    return name if name in BUILT_IN_TYPES else "tool"


def successions_in(flow: Flow) -> Iterator[Habit]:
    for step in flow.steps:
        for edge in flow.outgoing[step.id]:
            yield _habit(step, edge.outcome, flow.nodes[edge.target].node.type)


def _habit(after: TypedNode, outcome: str | None, following: str) -> Habit:
    return "on error" if outcome == ERROR else "after", after.node.type, following


def type_options(
    flow: Flow, after: TypedNode, outcome: str | None, types: Mapping[str, NodeType]
) -> dict[str, Option]:
    if after.type.kind in ("end", "exit", "note") and outcome != ERROR:
        return {}
    barred = ("entry", "note", "end" if flow.level_of[after.id] else "exit")
    situation = list(dict.fromkeys(_situation(flow, after, outcome)))
    siblings = {flow.nodes[each].node.type for each in flow.graph.children[after.id]}
    elsewhere = {habit for habit in successions_in(flow) if habit[1] == after.node.type}
    present = {step.node.type for step in flow.steps}
    options = {}
    for name, node_type in types.items():
        if node_type.kind not in barred:
            habit = _habit(after, outcome, name)
            facts = {"sibling": name in siblings, "repeated": habit in elsewhere, "present": name in present}
            traits = [f"{name}:{each}" for each in situation] + [fact for fact in facts if facts[fact]]
            options[name] = Option(habit, ["any", *traits])
    return options


def _situation(flow: Flow, after: TypedNode, outcome: str | None) -> Iterator[str]:
    yield "always"
    yield "on error" if outcome == ERROR else f"after {kind_of(after)}"
    yield from (f"second after {kind_of(flow.nodes[each])}" for each in flow.graph.parents[after.id])
    kinds = {kind_of(step) for step in flow.steps}
    yield from (
        f"has {kind}" for kind in sorted(kinds & {"answer", "end", "llm", "calculation", "code", "tool"})
    )
    inputs = schemas.properties(flow.input_schema)
    yield "chat" if "sys_query" in inputs else "no chat"
    given = inputs if after.type.kind == "entry" else schemas.properties(after.output_schema)
    if after.type.kind == "entry" or after.node.type in ("code", "parameter_extractor", "compute"):
        yield from (f"gives {name}" for each in given.values() for name in sorted(schemas.json_types(each)))
    if flow.outgoing[after.id]:
        yield "has a successor"
    if flow.level_of[after.id]:
        yield "inside"
    if flow.graph.ancestors[after.id].bit_count() >= _DEEP:
        yield "deep"
    if any(
        not flow.outgoing[step.id] and step is not after and step.type.kind == "step" for step in flow.steps
    ):
        yield "loose ends"
    written = {target.head for step in flow.steps for _, target, _ in step.writes}
    if schemas.properties(flow.state_schema).keys() - written - {"memory"}:
        yield "unwritten state"


def next_nodes(
    flow: Flow,
    after: TypedNode,
    outcome: str | None,
    *,
    activities: Mapping[str, NodeType],
    weights: Weights,
    habits: Counter[Habit],
) -> list[NextNode]:
    operations = {name: each for name, each in activities.items() if operation_of(each)}
    suited = suited_operations(flow, after, operations) if outcome != ERROR else {}
    # The rest of a large API would only thin out every other chance.
    usual = [name for name in operations if habits[_habit(after, outcome, name)]]
    types = {**BUILT_IN_TYPES, **{name: each for name, each in activities.items() if name not in operations}}
    fed = {name: port for name in types if outcome != ERROR and (port := _fed_input(after, types[name]))}
    types |= {name: operations[name] for name in (*suited, *usual)}
    options = type_options(flow, after, outcome, types)
    named = [name for name in (*fed, *suited) if name in options]
    ranked = chances(options, weights.following, habits, named).items()
    public = weights.successions.get(kind_of(after), {}) if outcome != ERROR else {}

    def reason(name: str) -> str:
        if name in suited:
            return suited[name]
        if name in fed:
            return f"It needs {fed[name]}, which {after.title} gives."
        if own := habits[options[name].habit]:
            return f"It follows {_in_words(after.type)} in {own} of your other workflows."
        if "sibling" in options[name].traits or "repeated" in options[name].traits:
            return f"It already follows {_in_words(after.type)} on this canvas."
        if name in public:
            share = f"{public[name]} of the {sum(public.values())} steps"
            return f"In public workflows it is {share} after {_in_words(BUILT_IN_TYPES[kind_of(after)])}."
        return "It is a common step on canvases like this one."

    return [
        NextNode(type=name, confidence=round(chance, 3), reason=reason(name))
        for name, chance in sorted(ranked, key=lambda each: -each[1])[:_MOST_LISTED]
    ]


def _in_words(node_type: NodeType) -> str:
    return f"a node of type “{node_type.title}”"


def _fed_input(after: TypedNode, node_type: NodeType) -> str | None:
    outputs = after.ports.outputs
    needs = node_type.ports.inputs.items() if node_type.kind == "activity" else ()
    fed = (
        name
        for name, port in needs
        if port.required and name in outputs and fits(outputs[name].json_schema, port.json_schema)
    )
    return next(fed, None)
