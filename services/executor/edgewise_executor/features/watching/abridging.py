"""Keeps a run's steps from repeating a long value in each of thousands of rounds."""

from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.results import StepKey
from edgewise_core.values import Json, JsonObject

_LONG = 100
_MOST_ITEMS = 200_000
_CHARACTERS_PER_ITEM = 20


def _items(value: Json) -> int:
    if isinstance(value, str):
        return len(value) // _CHARACTERS_PER_ITEM
    return len(value) if isinstance(value, list | dict) else 0


class Abridger:
    """Gives the values to show, and the names of the others. Only what is computed in a round is left out."""

    def __init__(self) -> None:
        self._room = _MOST_ITEMS
        self._room_for_writes = _MOST_ITEMS
        self._computing: set[StepKey] = set()

    def inputs(
        self, key: StepKey, node: TypedNode, inputs: JsonObject | None
    ) -> tuple[JsonObject | None, list[str]]:
        if inputs is None or not key.rounds or node.is_effect or node.type.kind == "answer":
            return inputs, []
        self._computing.add(key)
        return self._abridged("inputs", inputs)

    def outputs(self, key: StepKey, outputs: JsonObject) -> tuple[JsonObject, list[str]]:
        if key not in self._computing:
            return outputs, []
        self._computing.remove(key)
        return self._abridged("outputs", outputs)

    def writes(self, key: StepKey, values: JsonObject) -> tuple[JsonObject, list[str]]:
        return self._abridged("writes", values) if key.rounds else (values, [])

    def _abridged(self, side: str, values: JsonObject) -> tuple[JsonObject, list[str]]:
        long = {name: items for name, value in values.items() if (items := _items(value)) > _LONG}
        if side == "writes":  # they repeat the outputs, and must not crowd those out
            room = self._room_for_writes = self._room_for_writes - sum(long.values())
        else:
            room = self._room = self._room - sum(long.values())
        if room >= 0 or not long:
            return values, []
        shown = {name: value for name, value in values.items() if name not in long}
        return shown, [f"{side}.{name}" for name in long]
