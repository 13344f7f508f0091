"""Rules about each node's type, settings and ports."""

from collections.abc import Iterator

from edgewise_core.analysis.bindings import Binder, Tie, unbound_inputs
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.setting_faults import in_words
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.checking import did_you_mean
from edgewise_core.nodes.catalog import BUILT_IN_TYPES


def types(flow: Flow) -> Iterator[Diagnostic]:
    known = [*BUILT_IN_TYPES, *flow.catalog.activities]
    hints: dict[str, str] = {}
    for node in flow.nodes.values():
        name = node.type.name
        if node.type.kind == "external":
            yield Place(node.id, "ports").error(
                "external_node",
                f"{node.title} only describes a step, with inputs and outputs of its own, so it cannot run.",
                "Give it a type from the catalog, and remove its ports.",
            )
        elif node.type.kind == "unknown":
            if name not in hints:
                hints[name] = did_you_mean(name, known)
            yield Place(node.id, "type").error(
                "unknown_node_type",
                f"The catalog has no node type {name!r}.",
                f"{hints[name]}Choose a type from the catalog, or give the node its own ports.",
            )


def settings(flow: Flow) -> Iterator[Diagnostic]:
    for node in flow.nodes.values():
        yield from node.config.findings(node.node)
        for location, message in node.config_faults:
            field = ".".join(["config", *map(str, location)])
            fault = in_words(node.title, node.node.config, location, message)
            yield Place(node.id, field).error("invalid_config", *fault)


def attempts(flow: Flow) -> Iterator[Diagnostic]:
    for step in (step for step in flow.steps if not step.is_effect):
        for field, name in (("retry", "retry"), ("timeout_seconds", "time limit")):
            if getattr(step.node, field):
                yield Place(step.id, field).warning(
                    "setting_ignored",
                    f"{step.title} makes no call of its own, so its {name} does nothing.",
                    "Set it on the nodes that make the calls.",
                )


def inputs(flow: Flow) -> Iterator[Diagnostic]:
    binder = Binder(flow)
    for step in flow.steps:
        for name, port in unbound_inputs(step).items():
            place = Place(step.id, f"inputs.{name}")
            if isinstance(tie := binder.bind(step.id, name, port), Tie):
                rivals = " or ".join(flow.nodes[node_id].title for node_id in tie.node_ids[:5])
                message = f"The {name} of {step.title} could come from {rivals}."
                yield place.error("ambiguous_input", message, "Choose one of them as its source.")
            else:
                message = f"{step.title} needs {name} ({port.type_name})."
                yield place.error(
                    "unbound_input",
                    message,
                    "Give that input a value, or connect a node that has an output of that name.",
                )
        for name in step.node.inputs:
            if name not in step.ports.inputs and not (
                step.type.takes_any_input or step.config.takes_any_input()
            ):
                yield Place(step.id, f"inputs.{name}").error(
                    "unknown_input",
                    f"{step.title} has no input {name!r}.",
                    f"Its inputs are: {', '.join(step.ports.inputs) or 'none'}.",
                )


RULES = (types, settings, attempts, inputs)
