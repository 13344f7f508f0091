"""A model that is about to be written."""

from dataclasses import dataclass, field
from typing import Literal

from edgewise_core.canvas import Position
from edgewise_core.nodes.dmn.boxed import Logic
from edgewise_core.nodes.dmn.items import Item
from edgewise_platform.refusals import Invalid


def unsayable(what: str, remedy: str, node_id: str | None = None) -> Invalid:
    where = f" at {node_id}" if node_id else ""
    return Invalid("cannot_export", f"DMN cannot say {what}{where}. {remedy}", node_id=node_id)


@dataclass(eq=False)
class Part:
    tag: Literal["inputData", "decision", "businessKnowledgeModel", "decisionService", "textAnnotation"]
    name: str
    key: str | None = None
    """Its name among a run's inputs or outputs. A decision without one is no output."""
    id: str | None = None
    type: str | None = None
    description: str = ""
    position: Position | None = None
    logic: Logic | None = None
    required: list["Part"] = field(default_factory=list)
    members: dict[str, list["Part"]] = field(default_factory=dict)
    """Of a service, by their tags."""

    @property
    def is_function(self) -> bool:
        return self.tag in ("businessKnowledgeModel", "decisionService")


@dataclass
class Model:
    name: str
    description: str
    parts: list[Part] = field(default_factory=list)
    """Each after those that it requires."""
    types: dict[str, Item] = field(default_factory=dict)
