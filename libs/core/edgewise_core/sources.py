"""Whether a path will have a value where it is read, and of what type."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from edgewise_core import schemas
from edgewise_core.canvas import ERROR
from edgewise_core.certainty import Certainty
from edgewise_core.context import CONTEXT_SCHEMA, FAILURE_SCHEMA
from edgewise_core.expressions import (
    ArrayExpression,
    DefaultedPathExpression,
    Expression,
    ObjectExpression,
    PathExpression,
    TemplateExpression,
    ValueExpression,
)
from edgewise_core.flow import Flow
from edgewise_core.paths import Path
from edgewise_core.values import JsonObject, type_name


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


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The start of a remedy, or nothing. It looks at few names, as a canvas may have thousands of typos."""
    close = get_close_matches(name[:64], [other[:64] for other in islice(known, 50)], n=1)
    return f"Did you mean {close[0]!r}? " if close else ""


class Sources:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._contract = flow.canvas.contract
        self.certainty = Certainty(flow)

    def find(self, path: Path, reader: str | None, *, has_finished: bool = False) -> Source | Unreadable:
        """`reader` is a node, or None for the output bindings. Its writes are read once it has finished."""
        if path.root == "input":
            return _within(self._contract.input or {}, path, "Declare it in the contract's input.")
        if path.root == "state":
            return self._state(path, reader)
        if path.root == "nodes":
            return self._output(path, reader, is_own=has_finished and path.head == reader)
        if reader is None:
            return Unreadable(
                "unknown_path", f"{path} exists only inside a node.", "Pass it through an end node."
            )
        return _within(CONTEXT_SCHEMA, path, "Use one of the context's keys.")

    def type_of(self, expression: Expression, reader: str | None) -> JsonObject:
        """As much of an expression's type as is sure. A mixed list's items are left open."""
        match expression:
            case ValueExpression(value=value):
                return {
                    "type": "integer" if isinstance(value, float) and value.is_integer() else type_name(value)
                }
            case PathExpression() if not isinstance(expression, DefaultedPathExpression):
                found = self.find(expression.parsed, reader, has_finished=True)
                return found.schema if isinstance(found, Source) else {}
            case TemplateExpression():
                return {"type": "string"}
            case ArrayExpression():
                return {"type": "array"}
            case ObjectExpression():
                return {"type": "object"}
        return {}

    def _state(self, path: Path, reader: str | None) -> Source | Unreadable:
        found = _within(
            self._contract.state or {"properties": {}}, path, "Declare it in the contract's state."
        )
        if isinstance(found, Unreadable):
            return found
        field = schemas.look_up(self._contract.state or {}, path.parts[:1])
        if (field and "default" in field.schema) or self.certainty.is_written(path.head, reader):
            return Source(found.schema)
        writers = self.certainty.state_writers.get(path.head, 0)
        if writers if reader is None else writers & self._flow.graph.ancestors[reader]:
            return Source(found.schema, "it is written on some routes only")
        return Unreadable(
            "never_set",
            f"Nothing writes {path} before it is read.",
            "Write it earlier, or give it a default.",
        )

    def _output(self, path: Path, reader: str | None, *, is_own: bool) -> Source | Unreadable:
        flow, node_id = self._flow, path.head
        if node_id not in flow.nodes:
            remedy = f"{did_you_mean(node_id, flow.nodes)}Read from a node of this canvas."
            return Unreadable("unknown_path", f"{path} names no node.", remedy)
        node = flow.nodes[node_id]
        if reader is not None and not is_own and not flow.graph.precedes(node_id, reader):
            message = f"{path} is read, but {node.title} does not run before this node."
            return Unreadable(
                "not_an_ancestor", message, f"Add an edge from {node.title}, or read something else."
            )

        name = path.parts[1] if len(path.parts) > 1 else None
        if name == ERROR and flow.handles(node_id, ERROR):
            edges = flow.incoming[reader] if reader else []
            is_sure = bool(edges) and all(edge.route[:2] == (node_id, ERROR) for edge in edges)
            schema, doubt = FAILURE_SCHEMA, None if is_sure else f"{node.title} may succeed"
        else:
            sure = self.certainty.in_every_run if reader is None else self.certainty.ancestors(reader)
            is_sure = is_own or bool(sure & flow.graph.bit(node_id))
            doubt = None if is_sure else f"{node.title} succeeds on some routes only"
            if name in node.ports.outputs:
                schema = node.ports.outputs[str(name)].json_schema
            elif name is None or node.type.gives_any_output or node.type.kind == "end":
                schema = {}
            else:
                remedy = f"Its outputs are: {', '.join(node.ports.outputs) or 'none'}."
                return Unreadable("unknown_path", f"{node.title} has no output {name!r}.", remedy)
        if (inner := schemas.look_up(schema, path.parts[2:])) is None:
            return Unreadable(
                "unknown_path", f"The {name} of {node.title} has nothing at {path}.", "Correct the path."
            )
        return Source(inner.schema, doubt or ("it is optional" if inner.may_be_absent else None))


def _within(schema: JsonObject, path: Path, remedy: str) -> Source | Unreadable:
    found = schemas.look_up(schema, path.parts, has_defaults=True)
    if found is None:
        fields = schemas.property_names(schema)
        hint = "" if path.head in fields else did_you_mean(path.head, fields)
        return Unreadable("unknown_path", f"{path} is not declared.", hint + remedy)
    return Source(found.schema, "it is optional" if found.may_be_absent else None)
