from collections.abc import Mapping

from edgewise_core.canvas.ports import Port
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_core.values.schemas import Checker, summarise


def declared_outputs(ports: Mapping[str, Port], given: JsonObject, giver: str) -> JsonObject:
    """Later nodes were validated against the ports, so each must be there and of its type."""
    for name, port in ports.items():
        if name not in given:
            raise NodeFailure("invalid_output", f"{giver} gave no output {name!r}.")
        if violations := Checker(port.json_schema).violations(given[name]):
            raise NodeFailure("invalid_output", f"{giver} gave a wrong {name!r}: {summarise(violations)}.")
    return {name: given[name] for name in ports}
