"""Expressions say where a value comes from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Protocol, TypeAlias, runtime_checkable

from pydantic import BaseModel, Discriminator, Field, Tag

from edgewise_core.language.templates import Piece, Placeholder, parse_template
from edgewise_core.values import Json, NodeFailure, preview
from edgewise_core.values.model import Model
from edgewise_core.values.paths import MISSING, Path


class Scope(Protocol):
    """What one node can see."""

    @property
    def max_value_bytes(self) -> int: ...

    def read(self, path: Path) -> Json:
        """The value at a path, or MISSING."""


@dataclass(slots=True)
class Budget:
    """The fuel that all the templates of a run share."""

    most: int
    spent: int = 0


@runtime_checkable
class Budgeted(Protocol):
    """A scope within a run. One that only tries a node out has no budget."""

    @property
    def budget(self) -> Budget: ...


class Read(NamedTuple):
    path: Path
    has_fallback: bool = False


class MissingValue(NodeFailure):
    def __init__(self, what: str) -> None:
        super().__init__("missing_value", f"{what} has no value.")


@dataclass(frozen=True)
class SecretHandle:
    """Stands for a secret until an effect opens it."""

    secret: str


def _require(scope: Scope, path: Path) -> Json:
    value = scope.read(path)
    if value is MISSING:
        raise MissingValue(str(path))
    return value


def _printed(piece: Placeholder, scope: Scope) -> str:
    return piece.print(scope.read(piece.path) if piece.is_optional else _require(scope, piece.path))


class ValueExpression(Model):
    """A literal."""

    value: Json

    def evaluate(self, _scope: Scope) -> Json:
        return self.value

    def reads(self) -> Iterator[Read]:
        yield from ()


class PathExpression(Model):
    """The value at a path. The node fails if there is none."""

    path: str

    @cached_property
    def parsed(self) -> Path:
        return Path.parse(self.path)

    def evaluate(self, scope: Scope) -> Json:
        return _require(scope, self.parsed)

    def reads(self) -> Iterator[Read]:
        yield Read(self.parsed)


class DefaultedPathExpression(PathExpression):
    """The value at a path, or the default if there is none."""

    default: Json

    def evaluate(self, scope: Scope) -> Json:
        value = scope.read(self.parsed)
        return self.default if value is MISSING else value

    def reads(self) -> Iterator[Read]:
        yield Read(self.parsed, has_fallback=True)


class TemplateExpression(Model):
    """Text with `{{ path }}` placeholders."""

    template: str

    @cached_property
    def pieces(self) -> list[Piece]:
        return parse_template(self.template)

    def evaluate(self, scope: Scope) -> str:
        printed, length = [], 0
        for piece in self.pieces:
            printed.append(piece if isinstance(piece, str) else _printed(piece, scope))
            length += len(printed[-1])
            if length > scope.max_value_bytes:
                raise value_too_large(scope.max_value_bytes)
        return "".join(printed)

    def reads(self) -> Iterator[Read]:
        placeholders = (piece for piece in self.pieces if isinstance(piece, Placeholder))
        return (Read(each.path, has_fallback=each.is_optional) for each in placeholders)


class ArrayExpression(Model):
    array: list["Expression"]

    def evaluate(self, scope: Scope) -> Json:
        return [item.evaluate(scope) for item in self.array]

    def reads(self) -> Iterator[Read]:
        for item in self.array:
            yield from item.reads()


class ObjectExpression(Model):
    object: dict[str, "Expression"]

    def evaluate(self, scope: Scope) -> Json:
        return {name: item.evaluate(scope) for name, item in self.object.items()}

    def reads(self) -> Iterator[Read]:
        for item in self.object.values():
            yield from item.reads()


class FirstExpression(Model):
    """The first of these that has a value."""

    first: list["Expression"] = Field(min_length=1)

    def evaluate(self, scope: Scope) -> Json:
        for item in self.first:
            try:
                return item.evaluate(scope)
            except MissingValue:
                continue
        raise MissingValue(describe(self))

    def reads(self) -> Iterator[Read]:
        for item in self.first:
            yield from (Read(read.path, has_fallback=True) for read in item.reads())


class SecretExpression(Model):
    """A stored secret. Allowed only in the inputs of an effect."""

    secret: str

    def evaluate(self, _scope: Scope) -> SecretHandle:
        return SecretHandle(self.secret)

    def reads(self) -> Iterator[Read]:
        yield from ()


def tag_by_key(*keys: str) -> Callable[[Json], str | None]:
    """For a union whose members are told apart by a key: tags a value with the first key that it has."""

    def tag(value: Json) -> str | None:
        present = vars(value) if isinstance(value, BaseModel) else value if isinstance(value, dict) else ()
        return next((f"<{key}>" for key in keys if key in present or f"{key}_" in present), None)

    return tag


Expression: TypeAlias = Annotated[
    Annotated[ValueExpression, Tag("<value>")]
    | Annotated[PathExpression, Tag("<path>")]
    | Annotated[DefaultedPathExpression, Tag("<default>")]
    | Annotated[TemplateExpression, Tag("<template>")]
    | Annotated[ArrayExpression, Tag("<array>")]
    | Annotated[ObjectExpression, Tag("<object>")]
    | Annotated[FirstExpression, Tag("<first>")]
    | Annotated[SecretExpression, Tag("<secret>")],
    Discriminator(
        tag_by_key("value", "default", "path", "template", "array", "object", "first", "secret"),
        custom_error_type="expression_expected",
        custom_error_message=(
            'Should be an expression: {"value": …}, or an object with path, template, array, object, '
            "first or secret"
        ),
    ),
]


def parts_of(expression: Expression) -> Iterator[Expression]:
    """An expression and all those inside it."""
    yield expression
    match expression:
        case ArrayExpression(array=items) | FirstExpression(first=items):
            for item in items:
                yield from parts_of(item)
        case ObjectExpression(object=fields):
            for item in fields.values():
                yield from parts_of(item)


def describe(expression: Expression) -> str:
    match expression:
        case ValueExpression(value=literal) | TemplateExpression(template=literal):
            return preview(literal)
        case PathExpression(path=path):
            return path
        case ArrayExpression(array=items):
            return f"[{', '.join(map(describe, items))}]"
        case ObjectExpression(object=fields):
            return f"{{{', '.join(f'{name}: {describe(item)}' for name, item in fields.items())}}}"
        case FirstExpression(first=items):
            return f"the first of {', '.join(map(describe, items))}"
        case SecretExpression(secret=name):
            return f"the secret {name}"


def value_too_large(limit: int) -> NodeFailure:
    return NodeFailure("limit_exceeded", f"A value is over {limit:,} bytes (the limit max_value_bytes).")


def path_to(root: str, *parts: str) -> PathExpression:
    return PathExpression(path=str(Path(root, parts)))
