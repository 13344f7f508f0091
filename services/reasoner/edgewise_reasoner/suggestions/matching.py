"""How a node's outputs can feed an input without a step in between."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from itertools import islice
from operator import and_

from edgewise_core.analysis.bindings import Binder
from edgewise_core.analysis.compatibility import disagreement
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.canvas.ports import Port, fits
from edgewise_core.language.expressions import Expression, ObjectExpression, path_to
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, schemas

_DEEPEST_FIELD = 4
_MOST_FIELDS = 100


class Grade(IntEnum):
    UNTYPED = 1
    """One of the two types is `any`."""
    TYPED = 2
    ASSEMBLED = 3
    """Several fields make up the object that is needed."""
    FIELD = 4
    """The name is that of a nested field, or is spelt another way."""
    NAMED = 5


@dataclass(frozen=True, slots=True)
class Field:
    node_id: str
    path: tuple[str, ...]
    schema: JsonObject

    @property
    def expression(self) -> Expression:
        return path_to("nodes", self.node_id, *self.path)

    def suits(self, wanted: JsonObject) -> bool:
        return fits(self.schema, wanted) and not disagreement(self.schema, wanted)


@dataclass(frozen=True, slots=True)
class Match:
    grade: Grade
    expression: Expression
    what: str


def plain(name: str) -> str:
    """Makes `repoUrl` and `repo_url` the same."""
    return "".join(filter(str.isalnum, name)).casefold() or name


def fields_of(step: TypedNode) -> list[Field]:
    """Its outputs, then the fields that are sure to be inside them, shallowest first."""
    found = [Field(step.id, (name,), port.json_schema) for name, port in step.ports.outputs.items()]
    most = len(found) + _MOST_FIELDS
    for outer in found:  # it grows as it goes
        if len(outer.path) < _DEEPEST_FIELD and schemas.json_types(outer.schema) == {"object"}:
            required = schemas.required(outer.schema)
            inner = (
                Field(step.id, (*outer.path, name), schema)
                for name, schema in schemas.properties(outer.schema).items()
                if name in required
            )
            found += islice(inner, most - len(found))
    return found


class Matcher:
    def __init__(self, flow: Flow) -> None:
        self.binder = Binder(flow)
        self.fields = {step.id: fields_of(step) for step in flow.steps}
        self._with_name: dict[str, NodeSet] = defaultdict(int)
        for node_id, fields in self.fields.items():
            for field in fields:
                self._with_name[plain(field.path[-1])] |= flow.graph.bit(node_id)

    def by_name(self, name: str, port: Port) -> NodeSet:
        """The nodes that may match better than by type alone."""
        parts = [self._with_name[plain(part)] for part in schemas.required(port.json_schema)]
        return self._with_name[plain(name)] | (reduce(and_, parts) if parts else 0)

    def match(self, source_id: str, name: str, port: Port) -> Match | None:
        return max(self._matches(source_id, name, port.json_schema), key=lambda m: m.grade, default=None)

    def _matches(self, source_id: str, name: str, wanted: JsonObject) -> Iterator[Match]:
        for field in self.fields[source_id]:
            if field.path == (name,):
                grade = Grade.NAMED
            elif plain(field.path[-1]) == plain(name):
                grade = Grade.FIELD
            elif len(field.path) == 1:
                grade = Grade.TYPED if field.schema and wanted else Grade.UNTYPED
            else:
                continue
            if field.suits(wanted):
                yield Match(grade, field.expression, ".".join(field.path))
        if parts := assemble(self.fields[source_id], wanted):
            yield Match(Grade.ASSEMBLED, parts, ", ".join(parts.object))


def assemble(fields: list[Field], wanted: JsonObject) -> ObjectExpression | None:
    """An object of the wanted shape, from the first field with each of its names."""
    named = {plain(field.path[-1]): field for field in reversed(fields)} if "properties" in wanted else {}
    parts = {
        name: field.expression
        for name, schema in schemas.properties(wanted).items()
        if (field := named.get(plain(name))) and field.suits(schema)
    }
    return ObjectExpression(object=parts) if parts and schemas.required(wanted) <= parts.keys() else None
