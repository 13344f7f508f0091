"""Takes elements from the models that a file imports. They are copied as those models are now."""

from dataclasses import dataclass
from typing import Self

from pydantic import TypeAdapter, ValidationError

from edgewise.formats.building import FreeNames
from edgewise.formats.dmn import nodes as n
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.dmn.items import Item, Items
from edgewise_core.nodes.dmn.service import element_of
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import NotationError

_ITEMS: TypeAdapter[dict[str, Item]] = TypeAdapter(Items)


def spare_types(canvas: Canvas) -> dict[str, Item]:
    try:
        return {
            name: item
            for node in canvas.nodes
            for name, item in _ITEMS.validate_python((node.data or {}).get(n.SPARE_TYPES, {})).items()
        }
    except ValidationError:  # nothing checks a node's data, and no node needs these
        return {}


@dataclass
class ImportedModel:
    prefix: str
    """What the importing file writes before each of its names."""
    nodes: n.Nodes
    types: dict[str, Item]
    """By their names in the importing file."""
    copies: dict[str, str]
    """The ids of the nodes that were taken so far, there and here."""

    @classmethod
    def of(cls, canvas: Canvas, prefix: str) -> Self:
        nodes, types = {}, spare_types(canvas)
        for node in canvas.nodes:
            if element := element_of(Catalog().resolve(node).config):
                nodes[node.id] = node.model_dump(include={"id", "type", "description", "config", "inputs"})
                types = types | element.types if element.id else element.types | types

        def prefixed(item: Item) -> Item:
            fields = {name: prefixed(each) for name, each in item.fields.items()}
            return item.model_copy(
                update={"type": f"{prefix}{item.type}" if item.type in types else item.type, "fields": fields}
            )

        return cls(prefix, nodes, {prefix + name: prefixed(item) for name, item in types.items()}, {})

    def take(self, element_id: str, into: dict[str, JsonObject], ids: FreeNames) -> str | None:
        """Adds an element and all that it needs, and gives its node's id. None if that cannot be done."""
        wanted = next(
            (key for key, node in self.nodes.items() if n.element_in(node).get("id") == element_id), ""
        )
        try:
            needed = n.needed_by([wanted], self.nodes)
        except NotationError:
            return None
        if not needed <= self.nodes.keys():
            return None
        new = sorted(needed - self.copies.keys())
        self.copies |= {node_id: ids.take(f"{self.prefix}{node_id}"[-200:]) for node_id in new}
        into |= {self.copies[node_id]: self._copy(self.nodes[node_id]) for node_id in new}
        return self.copies[wanted]

    def _copy(self, node: JsonObject) -> JsonObject:
        element = {key: value for key, value in n.element_in(node).items() if key != "id"}
        element |= {key: self.prefix + element.get(key, "") for key in ("name", "prefix")}
        config = node["config"] | {"dmn": element}
        if node["type"] == n.SERVICE:
            config |= {key: [self.prefix + name for name in config.get(key, ())] for key in n.NAMING}
        inputs = {
            name: n.with_sources_renamed(each, self.copies.__getitem__)
            for name, each in node.get("inputs", {}).items()
        }
        return node | {"id": self.copies[node["id"]], "config": config, "inputs": inputs}
