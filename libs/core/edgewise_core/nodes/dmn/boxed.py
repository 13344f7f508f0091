"""DMN's boxed expressions, as they are written. A plain text is a formula."""

from collections.abc import Iterator
from typing import Annotated, TypeAlias

from pydantic import Discriminator, Field, Tag

from edgewise_core.language.expressions import tag_by_key
from edgewise_core.language.tables.grid import Grid
from edgewise_core.values.model import Model, is_none

LISTING = ("collect", "rule_order", "output_order")
"""The hit policies that give a list."""


class Box(Model):
    type: str | None = Field(default=None, exclude_if=is_none)
    """What its value is made to conform to."""


class LiteralBox(Box):
    text: str


class TableBox(Box):
    table: Grid


class Entry(Model):
    name: str
    value: "Logic"
    type: str | None = Field(default=None, exclude_if=is_none)


class ContextBox(Box):
    context: list[Entry]
    """Each is a name for the later ones."""
    result: "Logic | None" = Field(default=None, exclude_if=is_none)
    """Without one, the entries are the result."""


class ListBox(Box):
    items: list["Logic"]


class Variable(Model):
    name: str
    type: str | None = Field(default=None, exclude_if=is_none)


class RelationBox(Box):
    columns: list[Variable]
    rows: list[list["Logic"]]


class FunctionBox(Box):
    parameters: list[Variable]
    body: "Logic"
    returns: str | None = Field(default=None, exclude_if=is_none)


class InvocationBox(Box):
    call: "Logic"
    arguments: list[Entry]


class ConditionalBox(Box):
    if_: "Logic" = Field(alias="if")
    then: "Logic"
    else_: "Logic" = Field(alias="else")


class FilterBox(Box):
    filter: "Logic"
    match: "Logic"


class IteratorBox(Box):
    each: str
    """The name of an item."""
    in_: "Logic" = Field(alias="in")


class ForBox(IteratorBox):
    return_: "Logic" = Field(alias="return")


class SomeBox(IteratorBox):
    some: "Logic"


class EveryBox(IteratorBox):
    every: "Logic"


_KEYS = (
    "text",
    "table",
    "context",
    "items",
    "columns",
    "body",
    "call",
    "if",
    "filter",
    "return",
    "some",
    "every",
)
_tag_of_box = tag_by_key(*_KEYS)


def _tag(value: object) -> str | None:
    return "<formula>" if isinstance(value, str) else _tag_of_box(value)


Logic: TypeAlias = Annotated[
    Annotated[str, Tag("<formula>")]
    | Annotated[LiteralBox, Tag("<text>")]
    | Annotated[TableBox, Tag("<table>")]
    | Annotated[ContextBox, Tag("<context>")]
    | Annotated[ListBox, Tag("<items>")]
    | Annotated[RelationBox, Tag("<columns>")]
    | Annotated[FunctionBox, Tag("<body>")]
    | Annotated[InvocationBox, Tag("<call>")]
    | Annotated[ConditionalBox, Tag("<if>")]
    | Annotated[FilterBox, Tag("<filter>")]
    | Annotated[ForBox, Tag("<return>")]
    | Annotated[SomeBox, Tag("<some>")]
    | Annotated[EveryBox, Tag("<every>")],
    Discriminator(
        _tag,
        custom_error_type="logic_expected",
        custom_error_message=f"Should be a formula, or an object with one of: {', '.join(_KEYS)}",
    ),
]


def parts_of(part: object) -> Iterator[Model]:
    """Each box, entry and variable in an expression."""
    if isinstance(part, list):
        for each in part:
            yield from parts_of(each)
    elif isinstance(part, Box | Entry | Variable):
        yield part
        for name in type(part).model_fields:
            yield from parts_of(getattr(part, name))
