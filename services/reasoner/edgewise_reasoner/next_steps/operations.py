"""Which few of an API's many operations suit a place on a canvas."""

import math
from collections import Counter
from collections.abc import Mapping

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas.ports import fits
from edgewise_core.nodes.api_operation import BODY
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.values import JsonObject, schemas
from edgewise_reasoner.words import stems

_MOST = 3
_FILLERS = {"a", "an", "the", "of", "for", "to", "in", "on", "and", "or", "by", "with", "from", "it", "its"}


def suited_operations(flow: Flow, after: TypedNode, operations: Mapping[str, NodeType]) -> dict[str, str]:
    """The best first, each with the reason. Rare words and rare inputs count most."""
    said = _words(f"{flow.canvas.name} {flow.canvas.description}")
    words = {name: _words(f"{each.title} {name.partition('.')[2]}") for name, each in operations.items()}
    needs = {
        name: [port for port, stated in each.ports.inputs.items() if stated.required and port != BODY]
        for name, each in operations.items()
    }
    uses = Counter(term for name in operations for term in (*words[name], *map(_key, needs[name])))
    at_hand, present = _at_hand(flow, after), {step.node.type for step in flow.steps}
    found: list[tuple[float, str, str]] = []
    for name in operations.keys() - present:
        ports, shared = operations[name].ports.inputs, words[name] & said
        given = [
            port
            for port in needs[name]
            if _key(port) in at_hand and fits(at_hand[_key(port)], ports[port].json_schema)
        ]
        is_fed = bool(given) and given == needs[name]
        if is_fed or len(shared) > 1:
            score = sum(math.log(1 + len(operations) / uses[term]) for term in (*shared, *map(_key, given)))
            score -= len(needs[name]) - len(given) + (len(words[name] - said) / 2 if shared else 0)
            reason = f"It needs {', '.join(given)}, which can be read here."
            found.append((round(score, 6), name, reason if is_fed else "Its name is like this workflow's."))
    found.sort(key=lambda each: (-each[0], each[1]))
    # Of many that suit equally, any few would be a guess.
    beaten = found[_MOST][0] if found[_MOST:] else -math.inf
    return {name: reason for score, name, reason in found[:_MOST] if score > beaten}


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in stems(text) if word not in _FILLERS}


def _key(name: str) -> str:
    """The same for `petId` and `pet_id`, and never a word."""
    return "=" + "".join(filter(str.isalnum, name.lower()))


def _at_hand(flow: Flow, after: TypedNode) -> dict[str, JsonObject]:
    """The run's inputs, a node's outputs, and the fields of those."""
    outputs = schemas.properties(after.output_schema)
    inner = [schemas.properties(each) for each in outputs.values()]
    groups = (schemas.properties(flow.input_schema), *inner, outputs)
    return {_key(name): schema for group in groups for name, schema in group.items()}
