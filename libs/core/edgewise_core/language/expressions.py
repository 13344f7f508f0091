"""Expressions say where a value comes from."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Annotated, NamedTuple, TypeAlias

from pydantic import BaseModel, Discriminator, Field, Tag

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import Parsed, Vocabulary, parse_formula
from edgewise_core.language.templates import Piece, Placeholder, parse_template
from edgewise_core.language.tree import Tree
from edgewise_core.values import Json, preview
from edgewise_core.values.model import Model
from edgewise_core.values.paths import Path


class Read(NamedTuple):
    path: Path
    """In a formula, a name may also be a field of each item in a list, or a property of a date."""
    has_fallback: bool = False


class Written(Model):
    """A notation for a tree. Its methods raise NotationError if it is not written correctly."""

    def lowered(self) -> Tree:
        raise NotImplementedError

    @cached_property
    def tree(self) -> Tree:
        return self.lowered()

    def reads(self) -> Iterator[Read]:
        return reads_in(self.tree)


def reads_in(tree: Tree, *, has_fallback: bool = False) -> Iterator[Read]:
    if isinstance(tree, t.Read):
        yield Read(tree.path, has_fallback)
    elif isinstance(tree, t.Formula):  # as in `input.x != null and input.x > 5`
        found = list(reads_in(tree.body, has_fallback=has_fallback))
        asked = {read.path for read in found if read.has_fallback}
        for path, _ in found:
            yield Read(
                path, any(Path(path.root, path.parts[:n]) in asked for n in range(len(path.parts) + 1))
            )
    elif not isinstance(tree, t.Literal) and (not isinstance(tree, t.Row) or tree.reads_paths):
        for child in t.children(tree):
            yield from reads_in(child, has_fallback=has_fallback or isinstance(tree, t.First | t.Exists))


class ValueExpression(Written):
    """A literal."""

    value: Json

    def lowered(self) -> Tree:
        return t.Literal(self.value)


class PathExpression(Written):
    """The value at a path. The node fails if there is none."""

    path: str

    @cached_property
    def parsed(self) -> Path:
        return Path.parse(self.path)

    def lowered(self) -> Tree:
        return t.Read(self.parsed)


class DefaultedPathExpression(PathExpression):
    """The value at a path, or the default if there is none."""

    default: Json

    def lowered(self) -> Tree:
        return t.First((t.Read(self.parsed), t.Literal(self.default)))


class FormulaExpression(Written):
    """A formula in FEEL, such as `input.debt / input.income`."""

    formula: str

    @cached_property
    def parsed(self) -> Parsed:
        return parse_formula(self.formula)

    def lowered(self) -> Tree:
        return t.Formula(self.formula, self.parsed.tree)


def formula_of(source: str, inputs: Collection[str]) -> Tree:
    """For the meaning of a node type: a formula in which each of the node's inputs is a name."""
    return t.Formula(source, parse_formula(source, Vocabulary(names=inputs)).tree, names=tuple(inputs))


class TemplateExpression(Written):
    """Text with `{{ path }}` placeholders."""

    template: str

    @cached_property
    def pieces(self) -> list[Piece]:
        return parse_template(self.template)

    def lowered(self) -> Tree:
        return t.Text(
            tuple(t.Literal(each) if isinstance(each, str) else _printing(each) for each in self.pieces)
        )


def _printing(piece: Placeholder) -> Tree:
    value = t.First((t.Read(piece.path), t.NULL)) if piece.is_optional else t.Read(piece.path)
    settings = {"path": str(piece.path), "spec": piece.spec, "is_optional": piece.is_optional}
    return t.Apply("form:print", (value,), settings)


class ArrayExpression(Written):
    array: list["Expression"]

    def lowered(self) -> Tree:
        return t.ListOf(tuple(item.tree for item in self.array))


class ObjectExpression(Written):
    object: dict[str, "Expression"]

    def lowered(self) -> Tree:
        return t.ObjectOf(tuple((name, item.tree) for name, item in self.object.items()))


class FirstExpression(Written):
    """The first of these that has a value."""

    first: list["Expression"] = Field(min_length=1)

    def lowered(self) -> Tree:
        return t.First(tuple(item.tree for item in self.first), describe(self))


class SecretExpression(Written):
    """A stored secret. Allowed only in the inputs of an effect."""

    secret: str

    def lowered(self) -> Tree:
        return t.Secret(self.secret)


def tag_by_key(*keys: str) -> Callable[[Json], str | None]:
    """For a union whose members are told apart by a key: tags a value with the first key that it has."""
    tags = {spelling: f"<{key}>" for key in keys for spelling in (key, f"{key}_")}

    def tag(value: Json) -> str | None:
        present = value if isinstance(value, dict) else vars(value) if isinstance(value, BaseModel) else ()
        for key in tags:  # noqa: PLC0206 - it runs for every expression that is read or written
            if key in present:
                return tags[key]
        return None

    return tag


Expression: TypeAlias = Annotated[
    Annotated[ValueExpression, Tag("<value>")]
    | Annotated[PathExpression, Tag("<path>")]
    | Annotated[DefaultedPathExpression, Tag("<default>")]
    | Annotated[FormulaExpression, Tag("<formula>")]
    | Annotated[TemplateExpression, Tag("<template>")]
    | Annotated[ArrayExpression, Tag("<array>")]
    | Annotated[ObjectExpression, Tag("<object>")]
    | Annotated[FirstExpression, Tag("<first>")]
    | Annotated[SecretExpression, Tag("<secret>")],
    Discriminator(
        tag_by_key("value", "default", "path", "formula", "template", "array", "object", "first", "secret"),
        custom_error_type="expression_expected",
        custom_error_message=(
            'Should be an expression: {"value": …}, or an object with path, formula, template, array, '
            "object, first or secret"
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


def plain_path(expression: Expression) -> Path | None:
    """The path whose value it is, if it does nothing else. Raises NotationError."""
    if isinstance(expression, PathExpression):
        return expression.parsed
    tree = expression.parsed.tree if isinstance(expression, FormulaExpression) else None
    return tree.path if isinstance(tree, t.Read) else None


def formulas_in(expression: Expression) -> Iterator[FormulaExpression]:
    return (part for part in parts_of(expression) if isinstance(part, FormulaExpression))


def describe(expression: Expression) -> str:
    match expression:
        case ValueExpression(value=literal) | TemplateExpression(template=literal):
            return preview(literal)
        case PathExpression(path=written) | FormulaExpression(formula=written):
            return written
        case ArrayExpression(array=items):
            return f"[{', '.join(map(describe, items))}]"
        case ObjectExpression(object=fields):
            return f"{{{', '.join(f'{name}: {describe(item)}' for name, item in fields.items())}}}"
        case FirstExpression(first=items):
            return f"the first of {', '.join(map(describe, items))}"
        case SecretExpression(secret=name):
            return f"the secret {name}"


def path_to(root: str, *parts: str) -> PathExpression:
    return PathExpression(path=str(Path(root, parts)))
