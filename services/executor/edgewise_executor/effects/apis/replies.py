"""Holds a reply to its document, as far as the workflow relies on it. Real servers stray in the rest."""

from collections import defaultdict
from collections.abc import Collection
from weakref import WeakKeyDictionary

from edgewise_core.analysis.flow import Flow
from edgewise_core.nodes.api_operation import BODY
from edgewise_core.values import Json, JsonObject, NodeFailure, schemas
from edgewise_core.values.paths import Part
from edgewise_executor.effects.call import EffectCall

_Parts = tuple[Part, ...]
_READS: WeakKeyDictionary[Flow, dict[str, set[_Parts]]] = WeakKeyDictionary()


def check_reply(call: EffectCall, body: Json) -> None:
    port, read = call.node.ports.outputs.get(BODY), _reads(call.flow).get(call.node.id)
    if not (port and read) or call.flow.nodes[call.node.id].type is not call.node.type:  # a tool has no type
        return
    checker = schemas.Checker(_narrowed(port.json_schema, read), enforces_formats=False)
    if violations := checker.violations(body):
        raise NodeFailure(
            "invalid_output",
            f"The reply is not as its document says: {schemas.summarise(violations[:3])}. "
            "To take it as it is, set check_reply to false.",
        )


def _reads(flow: Flow) -> dict[str, set[_Parts]]:
    """By node, the paths within its body that are read."""
    if flow not in _READS:
        reads = [read for node in flow.nodes.values() for _, read in node.reads]
        reads += [read for each in flow.canvas.contract.output_bindings.values() for read in each.reads()]
        found = _READS[flow] = defaultdict(set)
        for path, _ in reads:
            if path.root == "nodes" and tuple(path.parts[1:2]) in ((), (BODY,)):
                found[path.head].add(tuple(path.parts[2:]))
    return _READS[flow]


def _narrowed(schema: JsonObject, paths: Collection[_Parts]) -> JsonObject:
    """A field that is missing is left to whatever reads it, which may have a default."""
    if () in paths:
        return schema
    within: dict[Part, set[_Parts]] = defaultdict(set)
    for first, *rest in paths:
        within[first if isinstance(first, str) else 0].add(tuple(rest))
    narrow = {key: schema[key] for key in schema.keys() & {"type"}}
    if items := within.pop(0, None):
        narrow["items"] = _narrowed(schemas.items(schema), items)
    fields = {
        name: _narrowed(schemas.property_schema(schema, str(name)), rest) for name, rest in within.items()
    }
    return narrow | {"properties": fields}
