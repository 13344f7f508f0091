"""One node as it is translated.

In Clouisle a reference with no value is null. Where the canvas shows that there is always a value, a path
needs no default here.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from edgewise.formats.building import nowhere
from edgewise.models.workflows import Loss
from edgewise_authoring.formats.clouisle.names import Names, Offer
from edgewise_authoring.formats.clouisle.records import Mapping, Record
from edgewise_core.analysis.sources import Reader, Sources, Unreadable
from edgewise_core.language.templates import Piece, Placeholder, parse_template, write_template
from edgewise_core.values import Json, JsonObject, as_text, schemas, type_name
from edgewise_core.values.paths import Part, Path

REFERENCE = re.compile(r"\{\{\s*+([^{}]{1,600}?)\s*\}\}")


@dataclass(frozen=True, slots=True)
class Value:
    expression: JsonObject
    type: str | None = None
    """Its JSON type when it is not null, if that is known. An integer counts as a number."""
    may_be_null: bool = True
    path: Path | None = None

    @classmethod
    def literal(cls, value: Json) -> "Value":
        kind = None if value is None else type_name(value).replace("integer", "number")
        return cls({"value": value}, kind, value is None)

    @property
    def pieces(self) -> list[Piece]:
        """As part of a template."""
        if self.path:
            return [Placeholder(self.path, is_optional=self.may_be_null)]
        if "template" in self.expression:
            return parse_template(self.expression["template"])
        return [] if self.may_be_null else [as_text(self.expression["value"])]


@dataclass(slots=True)
class Work:
    """What the translations of all the nodes share."""

    names: Names
    sources: Sources | None
    """Of a first translation, which tells the second what is sure to have a value."""
    losses: list[Loss] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Step:
    id: str
    work: Work
    before: list[JsonObject] = field(default_factory=list)
    """The nodes to put before it, in order."""
    is_in_own_round: bool = False
    """For a loop's condition, which is read anew in each round."""
    _purposes: Counter[str] = field(default_factory=Counter)

    def lose(self, code: str, message: str) -> None:
        self.work.losses.append(Loss(node_id=self.id, code=code, message=message))

    def put_before(self, purpose: str, node_type: str, config: JsonObject, **inputs: JsonObject) -> str:
        self._purposes[purpose] += 1
        number = self._purposes[purpose]
        node_id = helper_id(self.id, f"{purpose}{number if number > 1 else ''}")
        self.before.append({"id": node_id, "type": node_type, "config": config, "inputs": inputs})
        return node_id

    def value(self, written: Json) -> Value:
        """Text that is one reference keeps the value's type."""
        if not isinstance(written, str):
            return Value.literal(written)
        if alone := REFERENCE.fullmatch(written.strip()):
            return self._find(alone[1])
        return Value(self.text(written), "string", may_be_null=False)

    def variable(self, written: Json) -> Value:
        """For a field that names a variable, with or without its braces."""
        is_bare = isinstance(written, str) and "{{" not in written
        return (
            (self._find(written.strip()) if written else Value.literal(None))
            if is_bare
            else self.value(written)
        )

    def text(self, written: Json) -> JsonObject:
        pieces = enumerate(REFERENCE.split(as_text(written)))
        return joined([self._find(piece) if i % 2 else Value.literal(piece) for i, piece in pieces if piece])

    def mapped(self, mappings: Iterable[Mapping]) -> JsonObject:
        inputs: JsonObject = {}
        for each in (each for each in mappings if each.name):
            if each.name in inputs:
                self.lose("setting_ignored", f"Two inputs are named {each.name!r}. The last is kept.")
            is_constant = each.source == "constant"
            constant = each.reference if each.constant_value is None else each.constant_value
            inputs[each.name] = {"value": constant} if is_constant else self.value(each.reference).expression
        return inputs

    def _find(self, reference: str) -> Value:
        names, sources = self.work.names, self.work.sources
        path = names.find(reference, [self.id] * self.is_in_own_round + list(names.around(self.id)))
        reader = Reader(self.id, "round_start" if self.is_in_own_round else "start")
        found = sources.find(path, reader) if path and sources else None
        # A node that only lacks an edge to the reader stays named, so that validation asks for that edge.
        if path is None or (isinstance(found, Unreadable) and found.code != "not_an_ancestor"):
            self.lose("unknown_reference", f"{{{{{reference}}}}} names nothing here. Choose another value.")
            return Value({"path": str(nowhere(reference))}, may_be_null=False, path=nowhere(reference))
        if reference in ("sys.timestamp", "sys_timestamp"):
            self.lose(
                "value_changed", "The timestamp is when the run started, in RFC 3339 and not in seconds."
            )
        if found is None or isinstance(found, Unreadable):
            return Value({"path": str(path), "default": None}, path=path)
        kinds = {kind.replace("integer", "number") for kind in schemas.json_types(found.schema)}
        if path in names.types:
            kinds = {names.types[path], "null"}
        is_sure = not found.doubt and bool(kinds or path.root == "state")
        return Value(
            {"path": str(path)} | ({} if is_sure else {"default": None}),
            min(kinds - {"null"}) if len(kinds - {"null"}) == 1 else None,
            not (is_sure and kinds) or "null" in kinds,
            path,
        )


class Settings(Record):
    """Those of one of Clouisle's node types, and what they become."""

    def offer(self, _node_id: str) -> Offer:
        return Offer()

    def handles(self) -> list[str] | None:
        """For a node that branches, those that can be taken. They become its outcomes."""
        return None

    def translate(self, _step: Step) -> JsonObject:
        """The node's type, config, inputs and the like."""
        return {"type": "process"}


def joined(values: list[Value]) -> JsonObject:
    """An expression that gives the values as one text, in which null prints as nothing."""
    if len(values) == 1 and values[0].type == "string" and not values[0].may_be_null:
        return values[0].expression
    pieces = [piece for value in values for piece in value.pieces]
    if all(isinstance(piece, str) for piece in pieces):
        return {"value": "".join(map(str, pieces))}
    return {"template": write_template(pieces)}


def helper_id(node_id: str, purpose: str) -> str:
    """Clouisle's own ids have no dot, as a reference is split there."""
    return f"{node_id[:230]}.{purpose}"


def output_of(node_id: str, *parts: Part) -> JsonObject:
    return {"path": str(Path.of("nodes", node_id, *parts or ["result"]))}


def offering(node_id: str, *same: str, renamed: dict[str, tuple[Part, ...]] | None = None) -> Offer:
    """Outputs that keep their names, and others with the path to each inside the node's outputs."""
    paths = {name: (name,) for name in same} | (renamed or {})
    return Offer({name: Path.of("nodes", node_id, *parts) for name, parts in paths.items() if name})
