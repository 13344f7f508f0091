"""Rules about what is written: to the state, and to the output."""

from collections.abc import Iterator
from itertools import pairwise

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.races import racing_ends, racing_writes
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.checking import did_you_mean
from edgewise_core.language.reducers import REPLACE, reducer_of
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.values import schemas
from edgewise_core.values.paths import NotationError, state_target


def write_targets(flow: Flow) -> Iterator[Diagnostic]:
    fields = schemas.property_names(flow.state_schema)
    for node in flow.nodes.values():
        for target in (*node.node.writes, *node.config.writes(node.id)):
            place = Place(node.id, f"writes.{target}")
            try:
                path = state_target(target)
            except NotationError as error:
                yield place.error("invalid_expression", str(error), "Correct the path.")
                continue
            if path.head not in fields or schemas.look_up(flow.state_schema, path.parts) is None:
                hint = "" if path.head in fields else did_you_mean(path.head, fields)
                yield place.error(
                    "unknown_path",
                    f"{node.title} writes {target}, which the state does not have.",
                    f"{hint}Declare it in the state.",
                )


def assignments(flow: Flow) -> Iterator[Diagnostic]:
    """An operation gives a field's whole new value, which a reducer would add to the old one again."""
    fields = schemas.properties(flow.state_schema)
    for step in flow.steps:
        for each in step.config.assignments if isinstance(step.config, Assignments) else ():
            if (reducer := reducer_of(fields.get(each.field, {}))) != REPLACE:
                yield Place(step.id, "config.assignments").error(
                    "invalid_config",
                    f"{step.title} assigns to {each.target.path}, which has the reducer {reducer}.",
                    "Remove the reducer, or use the node's writes.",
                )


def overlapping_writes(flow: Flow) -> Iterator[Diagnostic]:
    for step in flow.steps:
        for (first, one, _), (second, other, _) in pairwise(
            step.writes
        ):  # sorted, so overlaps are neighbours
            if one.overlaps(other):
                message = f"{step.title} writes both {first} and {second}, which overlap."
                yield Place(step.id, f"writes.{second}").error(
                    "overlapping_writes", message, "Keep one of them."
                )
        bound = flow.canvas.contract.output_bindings
        for name in sorted(step.node.inputs.keys() & bound.keys()) if step.type.kind == "end" else ():
            message = f"The output binding {name!r} overrides what {step.title} gives."
            yield Place(step.id, f"inputs.{name}").warning("overlapping_writes", message, "Keep one of them.")


def outputs(flow: Flow) -> Iterator[Diagnostic]:
    graph, ends = flow.graph, [step for step in flow.steps if step.type.kind == "end"]
    givers: dict[str, int] = {}
    for end in ends:
        for name in end.node.inputs:
            givers[name] = givers.get(name, 0) | graph.bit(end.id)
    needed = sorted(schemas.required(flow.output_schema) - flow.canvas.contract.output_bindings.keys())
    if any(step.type.kind == "answer" for step in flow.steps):
        needed = [name for name in needed if name != ANSWER_FIELD]
    remedy = "Give it a value in an end node, or in the contract's output_bindings."
    for name in (name for name in needed if name not in givers):
        yield Place(field="contract.output").error(
            "missing_output", f"Nothing gives the output {name!r}.", remedy
        )
    for end in ends:
        beside = flow.certainty.beside[end.id]
        for name in (name for name in needed if name in givers and name not in end.node.inputs):
            if not givers[name] & beside:
                message = f"A run that ends at {end.title} fails, as it lacks the output {name!r}."
                yield Place(end.id, f"inputs.{name}").warning("missing_output", message, remedy)


RULES = (write_targets, assignments, overlapping_writes, racing_writes, racing_ends, outputs)
