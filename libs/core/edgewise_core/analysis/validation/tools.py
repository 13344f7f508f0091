"""Rules about the catalog types that `tool` and `agent` nodes call."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.setting_faults import in_words
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.checking import did_you_mean
from edgewise_core.language.expressions import (
    Expression,
    ObjectExpression,
    SecretExpression,
    ValueExpression,
    parts_of,
)
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, TypedNode
from edgewise_core.nodes.models.agent import AgentTool
from edgewise_core.nodes.models.tool import ToolSource, UsesTools
from edgewise_core.nodes.pause import Pause


def tools(flow: Flow) -> Iterator[Diagnostic]:
    for step in flow.steps:
        for field, source in step.config.sources() if isinstance(step.config, UsesTools) else ():
            if source.activity:
                yield from _activity(flow, step, source, Place(step.id, field))


def _activity(flow: Flow, step: TypedNode, source: ToolSource, place: Place) -> Iterator[Diagnostic]:
    called = flow.catalog.resolve(source.as_node(step.id))
    name = called.type.name
    if called.type.kind == "unknown":
        hint = did_you_mean(name, [*BUILT_IN_TYPES, *flow.catalog.activities])
        yield place.error(
            "unknown_tool", f"The catalog has no {name!r}.", f"{hint}Choose a type from the catalog."
        )
    elif called.config_faults:
        for location, message in called.config_faults:
            fault = in_words(f"the tool {name}", called.node.config, location, message)
            yield place.error("invalid_config", *fault)
    elif not called.is_effect or isinstance(called.config, Pause | UsesTools):
        yield place.error("unknown_tool", f"A {name} cannot be a tool.", "Put it on the canvas as a node.")
    else:
        yield from _arguments(step, source, called, place)
        for finding in called.config.findings(called.node):
            yield finding.model_copy(update={"field": place.field})


def _arguments(step: TypedNode, source: ToolSource, called: TypedNode, place: Place) -> Iterator[Diagnostic]:
    ports, name = called.ports.inputs, called.type.name
    expression = _given_arguments(step, source)
    parts = parts_of(expression) if expression and called.type.reveals_inputs else ()
    if any(isinstance(part, SecretExpression) for part in parts):
        message = f"The tool {name} shows its inputs to a person or a model, so they may hold no secret."
        yield place.error("misplaced_secret", message, "Remove it from the arguments.")
    given = set(source.only or ()) if isinstance(source, AgentTool) else set()
    match expression:
        case ObjectExpression(object=fields) | ValueExpression(value=dict(fields)):
            given |= fields.keys()
        case _ if expression:
            return  # their names are not known until it runs
    is_open = isinstance(source, AgentTool) and source.only is None
    for argument in sorted(set() if called.type.takes_any_input else given - ports.keys()):
        hint = f"Its inputs are: {', '.join(ports) or 'none'}."
        yield place.error("unknown_input", f"The tool {name} has no input {argument!r}.", hint)
    for argument, port in ports.items():
        if port.required and argument not in given and not is_open:
            message = f"The tool {name} needs {argument} ({port.type_name})."
            yield place.error("unbound_input", message, "Add it to the arguments.")


def _given_arguments(step: TypedNode, source: ToolSource) -> Expression | None:
    if not isinstance(source, AgentTool):
        return step.node.inputs.get("arguments")
    match expression := step.node.inputs.get("fixed_arguments"):
        case ObjectExpression(object=by_tool):
            return by_tool.get(source.name)
        case ValueExpression(value=dict(by_tool)):
            return ValueExpression(value=by_tool.get(source.name, {}))
    return expression


RULES = (tools,)
