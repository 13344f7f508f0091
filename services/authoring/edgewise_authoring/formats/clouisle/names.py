"""From Clouisle's references, such as `{{node.name}}`, to our paths."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from edgewise_core.analysis.topology import DEEPEST_LEVEL
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Path

_SYSTEM = {
    "user_id": "user",
    "workflow_id": "workflow_id",
    "workflow_run_id": "run_id",
    "timestamp": "started_at",
}


@dataclass(slots=True)
class Offer:
    """What one node lets others read, by Clouisle's names."""

    outputs: Mapping[str, Path] = field(default_factory=dict)
    gives_any: bool = False
    rounds: Mapping[str, Path] = field(default_factory=dict)
    """What a container offers to the nodes in it."""
    variables: Mapping[str, tuple[str, Json]] = field(default_factory=dict)
    """A container's variables that can be assigned, each with its type and first value."""


class Names:
    """Clouisle can overwrite any output, and read into a container from outside. Such values become state."""

    def __init__(self, containers: Mapping[str, str | None], inputs: Collection[str]) -> None:
        self.offers: dict[str, Offer] = {}
        self.state: dict[str, JsonObject] = {}
        self.copies: dict[str, dict[str, Path]] = {}
        """By node and state field, the output that the node must store."""
        self.read_from: dict[str, JsonObject] = {}
        """By node that may give any output, those that are read, as ports."""
        self.types: dict[Path, str] = {}
        self._containers = containers
        self._inputs = inputs

    def around(self, node_id: str) -> Iterator[str]:
        """The containers that hold a node, innermost first."""
        container = self._containers.get(node_id)
        for _ in range(DEEPEST_LEVEL):
            if container is None or container not in self.offers:
                return
            yield container
            container = self._containers.get(container)

    def target(self, written: str, writer: str) -> Path:
        """The state field that an assignment's target stands for."""
        owner, dot, name = written.strip("{} ").partition(".")
        if not dot:
            holders = (each for each in self.around(writer) if written in self.offers[each].variables)
            owner, name = next(holders, "conversation"), owner
        return self._field(f"conversation.{name}") if owner == "conversation" else self.kept(owner, name)

    def kept(self, node_id: str, name: str) -> Path:
        offer, label = self.offers.get(node_id, Offer()), f"{node_id}.{name}"
        if name in offer.variables:
            self.types[Path.of("state", label)], first = offer.variables[name]
            return self._field(label, first)
        if output := self._output(node_id, name):
            self.copies.setdefault(node_id, {})[label] = output
        return self._field(label)

    def last_value(self, node_id: str, name: str) -> Path:
        """Unlike what is `kept`, it has no value unless the node has run."""
        self.state[label := f"{node_id}.last {name}"] = {}
        self.copies.setdefault(node_id, {})[label] = Path.of("nodes", node_id, name)
        return Path.of("state", label)

    def find(self, reference: str, rounds: list[str]) -> Path | None:
        """`rounds` are the containers in whose rounds it is read. None if it names nothing."""
        owner, dot, name = reference.partition(".")
        if not dot:
            return self._bare(reference, rounds)
        if owner == "sys" and name in _SYSTEM:
            return Path.of("context", _SYSTEM[name])
        if reference in self.state:
            return Path.of("state", reference)
        if not (offer := self.offers.get(owner)):
            return None
        if owner in rounds and name in offer.rounds:
            return offer.rounds[name]
        output = self._output(owner, name)
        is_hidden = output and next(self.around(owner), None) not in (None, *rounds)
        return self.kept(owner, name) if is_hidden or name in offer.variables else output

    def _bare(self, name: str, rounds: list[str]) -> Path | None:
        if name.startswith("sys_") and name[4:] in _SYSTEM:
            return Path.of("context", _SYSTEM[name[4:]])
        if name in self._inputs:
            return Path.of("input", name)
        for container in rounds:
            if name in self.offers[container].rounds or name in self.offers[container].variables:
                return self.find(f"{container}.{name}", rounds)
        if f"conversation.{name}" in self.state:
            return Path.of("state", f"conversation.{name}")
        if offer := self.offers.get(name):
            is_entry = any(path.root == "input" for path in offer.outputs.values())
            return Path.of("input") if is_entry else Path.of("nodes", name)
        return None

    def _output(self, node_id: str, name: str) -> Path | None:
        offer = self.offers.get(node_id, Offer())
        if offer.gives_any and "." not in name:  # Clouisle looks no deeper than one name
            self.read_from.setdefault(node_id, {})[name] = {}
            return Path.of("nodes", node_id, name)
        return offer.outputs.get(name)

    def _field(self, label: str, first: Json = None) -> Path:
        self.state.setdefault(label, {"default": first})
        return Path.of("state", label)
