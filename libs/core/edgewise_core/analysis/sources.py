"""Whether a path will have a value where it is read, and of what type."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from edgewise_core.analysis.certainty import Certainty
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.context import FAILURE_SCHEMA, context_schema, round_fields
from edgewise_core.canvas.ports import Ports
from edgewise_core.language import tree as t
from edgewise_core.language.checking import check, did_you_mean
from edgewise_core.language.expressions import (
    ArrayExpression,
    DefaultedPathExpression,
    Expression,
    FormulaExpression,
    ObjectExpression,
    PathExpression,
    TemplateExpression,
    ValueExpression,
)
from edgewise_core.language.resolving import resolve
from edgewise_core.language.schema_types import schema_of, type_from
from edgewise_core.language.types import ANY, Type
from edgewise_core.nodes.api_operation import BODY, ERROR_BODY, HAS_MORE
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Loop
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.nodes.declaration import Moment
from edgewise_core.values import JsonObject, schemas, type_name
from edgewise_core.values.paths import MISSING, NotationError, Part, Path, follow

OWN_RESULT = "A node cannot read its own results. Read this one in a later node."
_OPTIONAL = "it is optional"
_NOUNS = {"input": "input", "state": "state field"}


class Reader(NamedTuple):
    node_id: str | None
    """None for the output bindings, which are read when the run ends."""
    moment: Moment = "start"


@dataclass(frozen=True, slots=True)
class Source:
    schema: JsonObject
    doubt: str | None = None
    """Why the value may be absent, if it may."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    code: str
    message: str
    remedy: str


class Sources:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._rounds: dict[str, JsonObject] = {}
        self._types: dict[Path, Type] = {}
        self._computed: dict[str, JsonObject] | None = None

    @property
    def _certainty(self) -> Certainty:
        return self._flow.certainty

    def resolved(self, tree: t.Tree, reader: Reader) -> t.Tree:
        return resolve(tree, partial(self.type_at, reader=reader))

    def type_at(self, path: Path, reader: Reader) -> Type:
        """The declared type of a field or an output, whether or not the reader may read it."""
        if path.root == "context":
            return _type_within(self.context(reader), path.parts)
        if path not in self._types:
            flow = self._flow
            if path.root == "nodes":
                schema = self.outputs_of(path.head) if path.head in flow.nodes else {}
                self._types[path] = _type_within(schema, path.parts[1:])
            else:
                schema = flow.input_schema if path.root == "input" else flow.state_schema
                self._types[path] = _type_within(schema, path.parts)
        return self._types[path]

    def outputs_of(self, node_id: str) -> JsonObject:
        """Their schema. Those that are the results of formulas have the formulas' types."""
        if not _has_computed_types(node := self._flow.nodes[node_id]):
            return node.output_schema
        if self._computed is None:  # all of them, in order, so that a long chain needs no deep recursion
            self._computed = {}
            for step in filter(_has_computed_types, self._flow.steps):
                types = self._computed_types(step)
                self._computed[step.id] = {"properties": types, "required": list(types)}
        return self._computed.get(node_id, node.output_schema)

    def _computed_types(self, step: TypedNode) -> dict[str, JsonObject]:
        if isinstance(step.config, DecisionTable):
            outputs = step.config.checks.under(partial(self.type_at, reader=Reader(step.id))).outputs
            return {name: schema_of(known) for name, known in outputs.items()}
        return {name: self.type_of(each, Reader(step.id)) for name, each in step.node.inputs.items()}

    def typed(self, node: TypedNode) -> TypedNode:
        """With the types of the outputs that are the results of formulas."""
        if not _has_computed_types(node):
            return node
        types = schemas.properties(self.outputs_of(node.id))
        outputs = {
            name: port.model_copy(update={"type": types.get(name) or "any"})
            for name, port in node.ports.outputs.items()
        }
        return replace(node, ports=Ports(inputs=node.ports.inputs, outputs=outputs))

    def outputs_passed_on(self, reader: Reader) -> Collection[str]:
        node = self._flow.nodes[reader.node_id] if reader.node_id else None
        return node.node.inputs.keys() if node and node.config.passes_on_inputs() else ()

    def in_words(self, path: Path) -> str:
        """As the subject of a sentence."""
        if path.root == "nodes" and (node := self._flow.nodes.get(path.head)):
            return (
                f"The output {_dotted(path.tail)} of {node.title}"
                if path.tail
                else f"The output of {node.title}"
            )
        return (
            f"The {_NOUNS[path.root]} {_dotted(path.parts)}"
            if path.root in _NOUNS and path.parts
            else str(path)
        )

    def find(self, path: Path, reader: Reader) -> Source | Unreadable:
        if path.root == "input":
            return _within(self._flow.input_schema, path, "Declare it in the contract's input.")
        if path.root == "state":
            return self._state(path, reader)
        if path.root == "nodes":
            return self._output(path, reader)
        if reader.node_id is None:
            return Unreadable(
                "unknown_path", f"{path} exists only inside a node.", "Pass it through an end node."
            )
        return _within(
            self.context(reader), path, "The item and index of a round exist only inside a container."
        )

    def type_of(self, expression: Expression, reader: Reader) -> JsonObject:  # noqa: PLR0911 - one for each form
        """As much of an expression's type as is sure. A mixed list's items are left open."""
        match expression:
            case ValueExpression(value=value):
                return {
                    "type": "integer" if isinstance(value, float) and value.is_integer() else type_name(value)
                }
            case PathExpression() if not isinstance(expression, DefaultedPathExpression):
                with suppress(NotationError):
                    found = self.find(expression.parsed, reader)
                    return found.schema if isinstance(found, Source) else {}
            case FormulaExpression():
                with suppress(NotationError):
                    if isinstance(formula := self.resolved(expression.tree, reader), t.Formula):
                        return schema_of(check(formula, partial(self.type_at, reader=reader))[0])
            case TemplateExpression():
                return {"type": "string"}
            case ArrayExpression():
                return {"type": "array"}
            case ObjectExpression():
                return {"type": "object"}
        return {}

    def readable_nodes(self, reader: Reader) -> NodeSet:
        flow, (node_id, moment) = self._flow, reader
        if node_id is None:
            return flow.members[None]
        if moment == "round_end":
            return flow.ancestors(node_id) | flow.members.get(node_id, 0)
        return flow.ancestors(node_id) | (flow.graph.bit(node_id) if moment == "finished" else 0)

    def context(self, reader: Reader) -> JsonObject:
        return context_schema(
            {container: self._round(container) for container in self._rounds_around(reader)}
        )

    def _rounds_around(self, reader: Reader) -> list[str]:
        """The containers in whose rounds the reader is, innermost first."""
        if reader.node_id is None:
            return []
        own = [reader.node_id] if reader.moment in ("round_start", "round_end") else []
        return [*own, *self._flow.containers_around(reader.node_id)]

    def _round(self, container: str) -> JsonObject:
        if container not in self._rounds:
            node = self._flow.nodes[container]
            items = node.node.inputs.get("items")
            over = self.type_of(items, Reader(container)) if items else {}
            self._rounds[container] = round_fields(None if issubclass(node.type.config, Loop) else over)
        return self._rounds[container]

    def _state(self, path: Path, reader: Reader) -> Source | Unreadable:
        found = _within(self._flow.state_schema, path, "Declare it in the contract's state.")
        if isinstance(found, Unreadable):
            return found
        name, inside = path.head, path.parts[1:]
        field = schemas.property_schema(self._flow.state_schema, name)
        if "default" in field or self._is_written(name, reader):
            inner = schemas.look_up(field, inside)
            is_optional = inner and inner.may_be_absent and follow(field.get("default"), inside) is MISSING
            return Source(found.schema, _OPTIONAL if is_optional else None)
        if self._certainty.state_writers.get(name, 0) & self._possible_writers(reader):
            return Source(found.schema, "it is written on some routes only")
        remedy = "Set it in an earlier node, or give it a default."
        return Unreadable("never_set", f"{self.in_words(path)} is read before any node sets it.", remedy)

    def _is_written(self, field: str, reader: Reader) -> bool:
        node_id, moment = reader
        if node_id is None:
            return self._certainty.is_written_in(field, None)
        in_the_round = moment == "round_end" and self._certainty.is_written_in(field, node_id)
        return in_the_round or self._certainty.is_written_before(field, node_id)

    def _possible_writers(self, reader: Reader) -> NodeSet:
        """The nodes whose writes the reader may see: those before it, in earlier rounds too."""
        flow, (node_id, moment) = self._flow, reader
        if moment == "finished":  # it sees the writes of its own rounds, but not yet its own
            return self._possible_writers(Reader(node_id)) | flow.members.get(node_id, 0)
        nodes = self.readable_nodes(reader)
        for container in self._rounds_around(reader):
            if not flow.has_isolated_rounds(container):
                nodes |= flow.members.get(container, 0)
        return nodes

    def _output(self, path: Path, reader: Reader) -> Source | Unreadable:
        if out_of_sight := self._out_of_sight(path, reader):
            return out_of_sight
        node = self._flow.nodes[path.head]
        wants_error = path.parts[1:2] == (ERROR,) and self._flow.handles(node.id, ERROR)
        schema = (
            {"properties": {ERROR: FAILURE_SCHEMA}, "required": [ERROR]}
            if wants_error
            else self.outputs_of(node.id)
        )
        found = schemas.look_up(schema, path.parts[1:])
        if found is None:
            names = schemas.property_names(node.output_schema)
            hint = "" if path.parts[1] in names else did_you_mean(str(path.parts[1]), names)
            remedy = f"{hint}Its outputs are: {', '.join(names) or 'none'}."
            return Unreadable("unknown_path", f"{node.title} has no output {_dotted(path.tail)}.", remedy)

        if node.type.setbacks and (doubt := self._other_outcome(node, path, reader)):
            return Source(found.schema, doubt)
        fate, needed = self._fate(node.id, reader), "failed" if wants_error else "succeeded"
        if fate == needed or (fate and not path.parts[1:]):
            return Source(found.schema, _OPTIONAL if found.may_be_absent else None)
        if fate:
            message = f"{self.in_words(path)} has no value here, as {node.title} has always {fate} by then."
            edge = "the error edge" if wants_error else "an ordinary edge"
            return Unreadable(
                "never_set", message, f"Read it after {edge} of {node.title}, or use another value."
            )
        doubt = "may succeed" if wants_error else "succeeds on some routes only"
        return Source(found.schema, f"{node.title} {doubt}")

    def _other_outcome(self, node: TypedNode, path: Path, reader: Reader) -> str | None:
        """An operation has a `body` only if it succeeds, and an `error_body` only if it does not."""
        flow, output = self._flow, path.tail[0] if path.tail else None
        if output not in (BODY, HAS_MORE, ERROR_BODY):
            return None
        around = [reader.node_id, *flow.containers_around(reader.node_id)] if reader.node_id else []
        readers = flow.graph.set_of(around) or flow.members[None]
        for edge in flow.outgoing[node.id]:
            is_lacking = edge.outcome != ERROR and (edge.outcome in node.type.setbacks) != (
                output == ERROR_BODY
            )
            if is_lacking and flow.graph.onward[edge.target] & readers:
                return f"{node.title} has no {output} after {edge.outcome or OK}"
        return None

    def _out_of_sight(self, path: Path, reader: Reader) -> Unreadable | None:
        flow, node_id = self._flow, path.head
        if node_id not in flow.nodes:
            remedy = f"{did_you_mean(node_id, flow.nodes)}Read from a node of this canvas."
            return Unreadable(
                "unknown_path", f"There is no node {node_id!r}, so {path} cannot be read.", remedy
            )
        title, level = flow.nodes[node_id].title, flow.level_of[node_id]
        if level and level not in self._rounds_around(reader):
            message = f"{self.in_words(path)} cannot be read outside {flow.nodes[level].title}."
            remedy = f"Have {flow.nodes[level].title} collect it, and read its results."
            return Unreadable("not_an_ancestor", message, remedy)
        if not self.readable_nodes(reader) & flow.graph.bit(node_id):
            message = f"{self.in_words(path)} is not there yet, as {title} does not run before this node."
            remedy = OWN_RESULT if node_id == reader.node_id else f"Add an edge from {title}."
            return Unreadable("not_an_ancestor", message, remedy)
        if node_id not in flow.reachable and (reader.node_id is None or reader.node_id in flow.reachable):
            message = f"{self.in_words(path)} has no value, as {title} never runs."
            return Unreadable("never_set", message, f"Add an edge that leads to {title}.")
        return None

    def _fate(self, node_id: str, reader: Reader) -> Literal["succeeded", "failed"] | None:
        """What is sure to have become of a node by the time of the read, if anything is."""
        if self._succeeded(reader) & self._flow.graph.bit(node_id):
            return "succeeded"
        ways_in = self._flow.live_incoming[reader.node_id] if reader.node_id else []
        return "failed" if ways_in and all(edge.route[:2] == (node_id, ERROR) for edge in ways_in) else None

    def _succeeded(self, reader: Reader) -> NodeSet:
        node_id, moment = reader
        if node_id is None:
            return self._certainty.in_every[None]
        sure = self._certainty.ancestors(node_id)
        if moment == "round_end":
            return sure | self._certainty.in_every.get(node_id, 0)
        return sure | (self._flow.graph.bit(node_id) if moment == "finished" else 0)


def _has_computed_types(node: TypedNode) -> bool:
    return node.config.passes_on_inputs() or (isinstance(node.config, DecisionTable) and not node.config.dmn)


def _dotted(parts: Iterable[Part]) -> str:
    return ".".join(map(str, parts))


def _type_within(schema: JsonObject, parts: Iterable[Part]) -> Type:
    found = schemas.look_up(schema, tuple(parts))
    return type_from(found.schema) if found else ANY


def _within(schema: JsonObject, path: Path, remedy: str) -> Source | Unreadable:
    found = schemas.look_up(schema, path.parts, has_defaults=True)
    if found is None:
        fields = schemas.property_names(schema)
        hint = "" if path.head in fields else did_you_mean(path.head, fields)
        noun = _NOUNS.get(path.root)
        message = (
            f"The workflow has no {noun} {_dotted(path.parts)}." if noun else f"There is no {path} here."
        )
        return Unreadable("unknown_path", message, hint + remedy)
    return Source(found.schema, _OPTIONAL if found.may_be_absent else None)
