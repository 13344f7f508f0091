"""Rules about the workflow's contract."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import may_fit, name_type
from edgewise_core.language.reducers import REDUCER_TYPES, REDUCERS, reducer_of
from edgewise_core.nodes.end import End
from edgewise_core.values import schemas
from edgewise_core.values.schemas import Checker, SchemaError


def valid_schemas(flow: Flow) -> Iterator[Diagnostic]:
    for part in ("input", "state", "output"):
        if (schema := getattr(flow.canvas.contract, part)) is None:
            continue
        place = Place(field=f"contract.{part}")
        try:
            checker = Checker(schema)
        except SchemaError as error:
            yield place.error("invalid_schema", f"The {part} schema is not valid: {error}.", "Correct it.")
            continue
        if not may_fit({"type": "object"}, schema):
            yield place.error("invalid_schema", f"The {part} must be an object.", 'Set its type to "object".')
            continue
        for location, message in checker.field_violations(schemas.defaults(schemas.inline_refs(schema))):
            text = f"The default of {part}.{location[0]} breaks its own schema: {message}."
            yield place.error("invalid_default", text, "Change the default or the schema.")


def reducers(flow: Flow) -> Iterator[Diagnostic]:
    for name, field in schemas.properties(flow.state_schema).items():
        place, reducer = Place(field=f"contract.state.properties.{name}.reducer"), reducer_of(field)
        if reducer not in REDUCERS:
            yield place.error(
                "unknown_reducer", f"There is no reducer {reducer!r}.", f"Use one of: {', '.join(REDUCERS)}."
            )
        elif not may_fit(field, {"type": REDUCER_TYPES.get(reducer)}):
            message = f"state.{name} is {name_type(field)}, which {reducer} cannot combine."
            yield place.error("type_mismatch", message, "Change the field's type or its reducer.")


def outcomes(flow: Flow) -> Iterator[Diagnostic]:
    declared = flow.canvas.contract.outcomes
    if ERROR in declared:
        yield Place(field="contract.outcomes").error(
            "reserved_outcome", f"The outcome {ERROR!r} is reserved for failures.", "Choose another name."
        )
    ends = {step.id: step.config.outcome for step in flow.steps if isinstance(step.config, End)}
    for node_id, outcome in ends.items():
        if outcome not in declared:
            yield Place(node_id, "config.outcome").error(
                "undeclared_outcome",
                f"{flow.nodes[node_id].title} ends with {outcome!r}, which the contract does not list.",
                "Add it to the contract's outcomes, or use one of those.",
            )
    if flow.steps and not ends and OK not in declared:
        yield Place(field="contract.outcomes").error(
            "undeclared_outcome",
            f"There is no end node, so every run has the outcome {OK!r}, which the contract does not list.",
            "Add it to the contract's outcomes, or add end nodes.",
        )


RULES = (valid_schemas, reducers, outcomes)
