"""The one expression tree.

Formulas, the JSON forms and pure nodes are all lowered to it. The engine's closures, the prover's terms and
the Python export are all made from it. Parts are evaluated from left to right, and the first failure ends it.
"""

import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import TypeAlias, cast

from edgewise_core.language.kinds import Value
from edgewise_core.language.types import Type
from edgewise_core.values import Json
from edgewise_core.values.paths import Path


@dataclass(frozen=True, slots=True)
class Tree:
    at: int = field(default=0, kw_only=True, compare=False)
    """Where it stands in its formula's text."""


@dataclass(frozen=True, slots=True)
class Literal(Tree):
    value: Value


@dataclass(frozen=True, slots=True)
class Read(Tree):
    """The JSON value at a path. It fails with MissingValue if there is none."""

    path: Path


@dataclass(frozen=True, slots=True)
class Typed(Tree):
    """A JSON value, with the texts that are declared to be times made into times."""

    value: Tree
    type: Type


@dataclass(frozen=True, slots=True)
class Name(Tree):
    """A local variable, an input of the node, or in a filter a field of the item. It may be missing."""

    name: str


@dataclass(frozen=True, slots=True)
class Secret(Tree):
    name: str


@dataclass(frozen=True, slots=True)
class Apply(Tree):
    """An entry of the table of operators."""

    operator: str
    arguments: tuple[Tree, ...]
    settings: Mapping[str, Json] = field(default_factory=dict)
    """Constants, which the entry takes by keyword."""


@dataclass(frozen=True, slots=True)
class Calculate(Tree):
    """The entry `calculation:<operator>`, on the numbers in a list."""

    operator: str
    operands: Tree
    counts_booleans: bool = False


@dataclass(frozen=True, slots=True)
class Member(Tree):
    """A context's field, that field of each item in a list, or a property such as a date's year."""

    whole: Tree
    name: str


@dataclass(frozen=True, slots=True)
class ListOf(Tree):
    items: tuple[Tree, ...]


@dataclass(frozen=True, slots=True)
class ObjectOf(Tree):
    fields: tuple[tuple[str, Tree], ...]
    binds_names: bool = False
    """As in a FEEL context: each field is a name for the later ones, and a function may call itself."""


@dataclass(frozen=True, slots=True)
class Text(Tree):
    """Texts, joined."""

    pieces: tuple[Tree, ...]


@dataclass(frozen=True, slots=True)
class RangeOf(Tree):
    start: Tree
    end: Tree
    start_included: bool
    end_included: bool
    sign: str | None = None


@dataclass(frozen=True, slots=True)
class If(Tree):
    branches: tuple[tuple[Tree, Tree], ...]
    otherwise: Tree


@dataclass(frozen=True, slots=True)
class And(Tree):
    """Stops at the first that is false."""

    parts: tuple[Tree, ...]


@dataclass(frozen=True, slots=True)
class Or(Tree):
    """Stops at the first that is true."""

    parts: tuple[Tree, ...]


@dataclass(frozen=True, slots=True)
class First(Tree):
    """The first that does not fail with MissingValue."""

    options: tuple[Tree, ...]
    description: str = ""
    """What has no value, if none has."""


@dataclass(frozen=True, slots=True)
class Exists(Tree):
    """Whether it does not fail with MissingValue."""

    value: Tree


@dataclass(frozen=True, slots=True)
class Let(Tree):
    """Each name is seen by the later ones and by the body."""

    names: tuple[tuple[str, Tree], ...]
    body: Tree


@dataclass(frozen=True, slots=True)
class Assigning(Tree):
    """An object of new values for fields of the state. Each later one reads the earlier ones as the state."""

    fields: tuple[tuple[str, Tree], ...]


@dataclass(frozen=True, slots=True)
class Span(Tree):
    """The whole numbers or the days from one to another, up or down. Only a loop goes over one."""

    start: Tree
    end: Tree


@dataclass(frozen=True, slots=True)
class For(Tree):
    """A list of the body's values. Each loop runs inside those before it."""

    loops: tuple[tuple[str, Tree], ...]
    body: Tree
    where: Tree | None = None
    sees_partial: bool = False
    """The body reads `partial`, the results so far."""


@dataclass(frozen=True, slots=True)
class Quantified(Tree):
    """`every` or `some`. It stops as soon as it knows."""

    is_every: bool
    loops: tuple[tuple[str, Tree], ...]
    test: Tree


@dataclass(frozen=True, slots=True)
class Filter(Tree):
    """The items that pass a test, which sees `item` and its fields as names; or one item, by its number."""

    items: Tree
    test: Tree
    names: tuple[str, ...]
    """Those that the test reads."""
    may_be_index: bool
    """The test can be evaluated without an item."""


@dataclass(frozen=True, slots=True)
class Lambda(Tree):
    parameters: tuple[tuple[str, Type], ...]
    body: Tree


@dataclass(frozen=True, slots=True)
class Builtin(Tree):
    """A function of the table, as a value."""

    name: str


@dataclass(frozen=True, slots=True)
class Invoke(Tree):
    """A call of a function that is a value."""

    function: Tree
    arguments: tuple[Tree, ...]
    names: tuple[str, ...] = ()
    """Those of the arguments, if they are given by name."""


@dataclass(frozen=True, slots=True)
class InstanceOf(Tree):
    value: Tree
    type: Type


@dataclass(frozen=True, slots=True)
class Mistake(Tree):
    """It can be read, and can have no value. Validation reports it, and evaluating it fails."""

    message: str
    remedy: str = ""
    code: str = "invalid_expression"


@dataclass(frozen=True, slots=True)
class Formula(Tree):
    """Inside, work is counted and a failure says where it arose. Its result is JSON."""

    source: str
    body: Tree
    is_condition: bool = False
    """Its result must be true or false."""
    is_lenient: bool = False
    """As the DMN standard has it: an error becomes null, and is listed. Otherwise it fails the node."""
    names: tuple[str, ...] = ()
    """The names around it that it sees."""
    place: str = ""
    """Where it stands in a larger whole, as in "rule 'a', column 'Score'"."""
    gives_json: bool = True
    """False for a part of a larger whole, whose result stays a value of the language."""


HitPolicy: TypeAlias = typing.Literal[
    "unique", "first", "priority", "any", "collect", "rule_order", "output_order"
]
Aggregation: TypeAlias = typing.Literal["sum", "min", "max", "count"]


@dataclass(frozen=True, slots=True)
class Column(Tree):
    """Only a table holds one."""

    name: str
    value: Formula | None
    """What an input column tests, or an output column's default."""
    allowed: Formula | None


@dataclass(frozen=True, slots=True)
class Row(Tree):
    """A rule. Only a table holds one."""

    id: str
    when: tuple[Formula, ...]
    """Each tests the name `?`."""
    then: tuple[Formula, ...]
    reads_paths: bool = True
    """Most rules read none, so whatever looks for paths can pass them by."""


@dataclass(frozen=True, slots=True)
class Table(Tree):
    """A decision table. `tables.expansion` says what it means in the other constructs.

    A rule's result is its one output, or a context of its several.
    """

    hit_policy: HitPolicy
    aggregation: Aggregation | None
    inputs: tuple[Column, ...]
    outputs: tuple[Column, ...]
    rows: tuple[Row, ...]
    is_lenient: bool = False

    @property
    def gives_lists(self) -> bool:
        return self.hit_policy in ("collect", "rule_order", "output_order") and not self.aggregation


NULL, TRUE, FALSE = Literal(None), Literal(value=True), Literal(value=False)


@cache
def _holders(kind: type) -> list[str]:
    return [each.name for each in fields(kind) if f"{__name__}." in str(each.type)]


def children(tree: Tree) -> Iterator[Tree]:
    pending = [getattr(tree, name) for name in reversed(_holders(cast("type", type(tree))))]
    while pending:
        part = pending.pop()
        if isinstance(part, Tree):
            yield part
        elif isinstance(part, tuple):
            pending += reversed(part)


def parts_in(tree: Tree) -> Iterator[Tree]:
    """A tree and all that it holds, in the order of writing."""
    pending = [tree]
    while pending:
        yield (part := pending.pop())
        pending += reversed(list(children(part)))


def is_path(tree: Tree) -> bool:
    """Whether it only reads, and computes nothing."""
    return all(isinstance(part, Read | Name | Member | Typed) for part in parts_in(tree))


def size(tree: Tree) -> int:
    """A table counts as one part, since only the cells that are evaluated cost anything."""
    count, pending = 0, [tree]
    while pending:
        count += 1
        if not isinstance(part := pending.pop(), Table):
            pending += children(part)
    return count


def height(tree: Tree) -> int:
    level, levels = [tree], 0
    while level:
        level, levels = [child for part in level for child in children(part)], levels + 1
    return levels


def with_children(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    def changed(part: Value) -> Value:
        if isinstance(part, Tree):
            return change(part)
        return tuple(map(changed, part)) if isinstance(part, tuple) else part

    names = _holders(cast("type", type(tree)))
    return replace(tree, **{name: changed(getattr(tree, name)) for name in names}) if names else tree
