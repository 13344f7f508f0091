"""Expressions and conditions as Python."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from edgewise_authoring.formats.python.patterns import python_pattern
from edgewise_authoring.formats.python.source import CannotExport, call, dictionary, escaped, literal
from edgewise_authoring.formats.python.variables import Variable, Variables
from edgewise_core.analysis.sources import Reader
from edgewise_core.language.conditions import AllOf, AnyOf, Comparison, Condition, Not
from edgewise_core.language.expressions import (
    ArrayExpression,
    DefaultedPathExpression,
    Expression,
    FirstExpression,
    ObjectExpression,
    PathExpression,
    SecretExpression,
    TemplateExpression,
    ValueExpression,
)
from edgewise_core.language.templates import Placeholder
from edgewise_core.values import Json, is_number, schemas
from edgewise_core.values.paths import MISSING, Path

_SIGNS = {"lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "eq": "==", "neq": "!="}
_DAY_SIGNS = {"date_eq": "==", "date_before": "<", "date_after": ">"}
_IDENTITIES = {"is_true": "True", "is_false": "False", "is_null": "None"}
_FUNCTIONS = {"in": "is_in", "between": "is_between", "date_between": "is_between_days"}
_FITS_A_FORMATTED_STRING = re.compile(r"[\w().,]+")


class Operand(NamedTuple):
    code: str
    kind: str | None = None
    """`number` or `string`, if it is sure to be one."""
    expression: Expression | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """Writes what one node reads."""

    variables: Variables
    reader: Reader
    state: str
    """The variable that holds the state as the node sees it."""
    assigned: dict[str, str] = field(default_factory=dict)
    """The code of fields that the node has already given new values."""

    def value(self, expression: Expression) -> str:  # noqa: PLR0911 - one for each kind
        match expression:
            case ValueExpression(value=value):
                return literal(value)
            case DefaultedPathExpression(default=default):
                return self._found(expression.parsed, default)
            case PathExpression():
                return self._required(expression.parsed)
            case TemplateExpression():
                return self._template(expression)
            case ArrayExpression(array=items):
                return f"[{', '.join(map(self.value, items))}]"
            case ObjectExpression(object=fields):
                return dictionary((name, self.value(item)) for name, item in fields.items())
            case FirstExpression(first=items):
                return call("first_of", *(f"lambda: {self.value(item)}" for item in items))
            case SecretExpression(secret=name):
                return call("Secret", literal(name))

    def operand(self, expression: Expression) -> Operand:
        kinds = schemas.json_types(self.variables.sources.type_of(expression, self.reader))
        kind = (
            "number"
            if kinds and kinds <= {"number", "integer"}
            else "string"
            if kinds == {"string"}
            else None
        )
        return Operand(self.value(expression), kind, expression)

    def condition(self, condition: Condition, *, is_inner: bool = False) -> str:
        match condition:
            case AllOf(all=parts) | AnyOf(any=parts):
                word = " and " if isinstance(condition, AllOf) else " or "
                joined = word.join(
                    self.condition(part, is_inner=is_inner or bool(parts[1:])) for part in parts
                )
                return f"({joined})" if is_inner and parts[1:] else joined
            case Not(not_=part):
                return f"not {self.condition(part, is_inner=True)}"
            case Comparison(op="exists", left=left):
                if type(left) is PathExpression:
                    return f"{self._found(left.parsed)} is not MISSING"
                return f"first_of(lambda: {self.value(left)}, lambda: MISSING) is not MISSING"
            case Comparison(left=left, right=right):
                sides = self.operand(left), self.operand(right) if right else None
                return comparison(condition.op, *sides, ignore_case=condition.ignore_case)

    def _variable(self, path: Path) -> Variable:
        if path.root != "state":
            return self.variables.locate(path, self.reader)
        if path.head in self.assigned:
            return Variable(self.assigned[path.head], path.parts[1:], is_set=True)
        return Variable(call(f"{self.state}.get", literal(path.head)), path.parts[1:], is_set=False)

    def _required(self, path: Path) -> str:
        if path.root == "state" and not path.parts[1:] and path.head not in self.assigned:
            return f"{self.state}[{literal(path.head)}]"
        code, parts, is_set = self._variable(path)
        return code if is_set and not parts else call("read", code, *map(literal, parts))

    def _found(self, path: Path, default: Json = MISSING) -> str:
        code, parts, is_set = self._variable(path)
        if not parts and (is_set or default is MISSING):
            return code
        return call(
            "find", code, *map(literal, parts), default=None if default is MISSING else literal(default)
        )

    def _template(self, template: TemplateExpression) -> str:
        pieces = [
            (piece, "") if isinstance(piece, str) else ("", self._printed(piece)) for piece in template.pieces
        ]
        if not any(code for _, code in pieces):
            return literal("".join(text for text, _ in pieces))
        if all(text or _FITS_A_FORMATTED_STRING.fullmatch(code) for text, code in pieces):
            doubled = (
                escaped(text).replace("{", "{{").replace("}", "}}") or f"{{{code}}}" for text, code in pieces
            )
            return f'f"{"".join(doubled)}"'
        codes = [code or literal(text) for text, code in pieces]
        return f'"".join([{", ".join(codes)}])' if codes[1:] else codes[0]

    def _printed(self, piece: Placeholder) -> str:
        if piece.is_optional:
            return call("as_optional_text", self._found(piece.path, None))
        code, kind, _ = self.operand(PathExpression(path=str(piece.path)))
        if piece.spec:
            return call("formatted", code, literal(piece.spec))
        return code if kind == "string" else call("as_text" if piece.spec is None else "str", code)


def comparison(op: str, left: Operand, right: Operand | None, *, ignore_case: bool) -> str:
    """With Python's own operators wherever the types are known, as they then mean the same."""
    if right is None:
        if op == "is_empty":
            return call("is_empty", left.code)
        is_constant = left.expression and not any(left.expression.reads())  # Python warns of `is` with those
        return (
            call("equal", left.code, _IDENTITIES[op]) if is_constant else f"{left.code} is {_IDENTITIES[op]}"
        )
    if op == "matches":
        if not (isinstance(right.expression, ValueExpression) and right.kind == "string"):
            raise CannotExport("Its pattern is known only in a run, and Python might read it differently")
        return call(
            "matches", left.code, literal(python_pattern("(?i)" * ignore_case + right.expression.value))
        )
    if op in _DAY_SIGNS:
        return f"compare_days({left.code}, {right.code}) {_DAY_SIGNS[op]} 0"
    if ignore_case and op != "date_between":
        left, right = _lowered(left), _lowered(right)
    return _native(op, left, right) or _checked(op, left.code, right.code)


def _lowered(operand: Operand) -> Operand:
    if operand.kind != "string":
        return operand if operand.kind else Operand(call("lowered", operand.code))
    if isinstance(operand.expression, ValueExpression):
        return Operand(literal(operand.expression.value.lower()), "string")
    return Operand(f"{operand.code}.lower()", "string")


def _native(op: str, left: Operand, right: Operand) -> str | None:
    are_alike = left.kind is not None and left.kind == right.kind
    if op in _SIGNS and (are_alike or (op in ("eq", "neq") and "string" in (left.kind, right.kind))):
        return f"{left.code} {_SIGNS[op]} {right.code}"
    if are_alike and left.kind == "string":
        return {
            "contains": f"{right.code} in {left.code}",
            "in": f"{left.code} in {right.code}",
            "starts_with": f"{left.code}.startswith({right.code})",
            "ends_with": f"{left.code}.endswith({right.code})",
        }.get(op)
    match op, left.kind, right.expression:
        case "between", "number", ValueExpression(value=[low, high]) if is_number(low) and is_number(high):
            return f"{low} <= {left.code} <= {high}"
    return None


def _checked(op: str, left: str, right: str) -> str:
    if op in ("eq", "neq"):
        return "not " * (op == "neq") + call("equal", left, right)
    if op in _SIGNS:
        return f"compare({left}, {right}) {_SIGNS[op]} 0"
    return call(_FUNCTIONS.get(op, op), left, right)
