"""Rules about the nodes that call an API's operations."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.checking import did_you_mean
from edgewise_core.language.expressions import ArrayExpression, Expression, ObjectExpression, ValueExpression
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.values import JsonObject, schemas


def fields(flow: Flow) -> Iterator[Diagnostic]:
    for step in (step for step in flow.steps if operation_of(step.type)):
        for name in step.node.inputs.keys() & step.ports.inputs.keys():
            place = Place(step.id, f"inputs.{name}")
            yield from _fields(step.node.inputs[name], step.ports.inputs[name].json_schema, name, place)


def _fields(expression: Expression, wanted: JsonObject, at: str, place: Place) -> Iterator[Diagnostic]:
    inner: dict[str, Expression]
    match expression:
        case ArrayExpression(array=items):
            for index, item in enumerate(items):
                yield from _fields(item, schemas.items(wanted), f"{at}.{index}", place)
            return
        case ObjectExpression(object=inner):
            for name in sorted(schemas.required(wanted) - inner.keys()):
                yield place.error("unbound_input", f"The operation needs {at}.{name}.", "Add that field.")
        case ValueExpression(value=dict(literal)):  # another rule checks a literal's required fields
            inner = {name: ValueExpression.model_construct(value=each) for name, each in literal.items()}
        case _:
            return
    known = schemas.properties(wanted)
    for name, each in inner.items():
        if name in known:
            yield from _fields(each, known[name], f"{at}.{name}", place)
        elif known and schemas.look_up(wanted, [name]) is None:
            remedy = f"{did_you_mean(name, known)}The server may ignore it."
            yield place.warning("unknown_input", f"The operation's document has no {at}.{name}.", remedy)


RULES = (fields,)
