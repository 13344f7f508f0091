"""The one table of operators.

An entry is a plain function under `@entry`. Its annotations are its signature, and its docstring its wording.
Several entries of one name are overloads, tried in order. An exported workflow carries this module and the
entries that it uses, so they import nothing but each other and the standard library.

| Name | Used by |
|---|---|
| `string length` | A call in a formula |
| `+`, `<`, `.year` | An operator or a property in a formula |
| `comparison:lt`, `calculation:add`, `assignment:append` | A JSON form or a node |

A parameter that is annotated `Decimal` gets one, however the number was held. Keyword-only parameters get the
settings in the tree, and `is_binary`, `max_bytes`, `revision` and `spend` from the run. Work is counted by
the size of the arguments and the result. An entry that does much more than that calls `spend(steps)`.
"""

import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from edgewise_core.language.kinds import KINDS, Value, kind_of, quoted
from edgewise_core.language.types import ANY, Type, list_of, of_kind, union
from edgewise_core.values import NodeFailure
from edgewise_core.values.numbers import exact
from edgewise_core.values.times import Undefined

Item = TypeVar("Item")
"""In a signature: the result has the type of these arguments."""
ITEM = Type()
Implementation = TypeVar("Implementation", bound=Callable[..., Value])

_MOST_CACHED_ARGUMENTS = 4


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type
    is_optional: bool
    takes_decimals: bool


@dataclass(frozen=True, slots=True)
class Entry:
    function: Callable[..., Value]
    parameters: tuple[Parameter, ...]
    rest: Parameter | None
    """For any further arguments."""
    keywords: frozenset[str]
    result: Type
    binary: Callable[..., Value] | None
    """Takes its place where the arithmetic is binary."""
    model: Callable[..., Any] | None
    """See `modelling`. Without one, proofs know only that equal arguments give equal results."""
    gathers: bool
    """Its one list may be written as separate arguments, as in `sum(1, 2)`."""
    is_cheap: bool
    """Its work does not grow with its arguments."""

    @property
    def wording(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    def parameters_for(self, count: int) -> list[Parameter] | None:
        """None if it cannot take that many arguments."""
        own = list(self.parameters[:count])
        if count > len(own):
            return own + [self.rest] * (count - len(own)) if self.rest else None
        return own if all(each.is_optional for each in self.parameters[count:]) else None

    def signature(self) -> str:
        listed = [f"{each.name}{'?' * each.is_optional}: {each.type}" for each in self.parameters]
        return ", ".join([*listed, *([f"{self.rest.name}…"] if self.rest else [])])


@dataclass(slots=True)
class Operator:
    name: str
    entries: list[Entry] = field(default_factory=list)
    _chosen: dict[tuple[type, ...], tuple[Entry, list[Parameter]]] = field(default_factory=dict)

    @property
    def is_function(self) -> bool:
        """Whether a formula can call it by name."""
        return re.fullmatch("[a-z ]+", self.name) is not None

    def __call__(self, *arguments: Value, **settings: Value) -> Value:
        return self.apply(arguments, settings)

    def apply(self, arguments: Sequence[Value], settings: Mapping[str, Value]) -> Value:
        """Raises NodeFailure. Of the settings, an entry is given those that it names."""
        types = tuple(map(type, arguments))
        chosen, given = self._chosen.get(types), arguments
        if chosen is None:
            chosen, given = self._choose(arguments)
            if given is arguments and len(types) <= _MOST_CACHED_ARGUMENTS and list not in types:
                self._chosen[types] = chosen
        entry, parameters = chosen
        keywords = (
            {name: settings[name] for name in entry.keywords if name in settings} if entry.keywords else {}
        )
        try:
            if entry.binary and settings.get("is_binary"):
                return finite(entry.binary(*map(as_binary, given), **keywords))
            values = [
                as_decimals(v) if p.takes_decimals else v for p, v in zip(parameters, given, strict=True)
            ]
            return entry.function(*values, **keywords)
        except (ArithmeticError, ValueError) as error:
            raise NodeFailure("calculation_failed", f"{self.shown(arguments)} {cause_of(error)}.") from None

    def shown(self, arguments: Sequence[Value]) -> str:
        listed = [quoted(each) for each in arguments[:10]]
        if self.name.startswith("."):
            return f"{listed[0]}{self.name}"
        if self.is_function:
            return f"{self.name}({', '.join(listed)})"
        sign = self.name.strip("()")
        return f" {sign} ".join(listed) if listed[1:] else f"{sign}{listed[0]}"

    def _choose(self, arguments: Sequence[Value]) -> tuple[tuple[Entry, list[Parameter]], Sequence[Value]]:
        for convert in (False, True) if self.is_function else (False,):
            for entry in self.entries:
                given = [list(arguments)] if convert and entry.gathers and arguments[1:] else arguments
                if (parameters := entry.parameters_for(len(given))) is None:
                    continue
                if convert:
                    given = [
                        converted(value, each.type) for value, each in zip(given, parameters, strict=True)
                    ]
                if all(suits(value, each.type) for value, each in zip(given, parameters, strict=True)):
                    return (entry, parameters), given
        raise NodeFailure(
            "wrong_type", f"{self.shown(arguments)} {self.misuse(list(map(kind_of, arguments)))}."
        )

    def misuse(self, given: Sequence[str]) -> str:
        if self.is_function:
            wanted = " or ".join(f"({entry.signature()})" for entry in self.entries[:4])
            return f"is given ({', '.join(given[:10])}), and takes {wanted}"
        return f"is not defined for {' and '.join(given)}"


OPERATORS: dict[str, Operator] = {}


def entry(
    *names: str,
    binary: Callable[..., Value] | None = None,
    model: Callable[..., Any] | None = None,
    gathers: bool = False,
    is_cheap: bool = False,
) -> Callable[[Implementation], Implementation]:
    def register(function: Implementation) -> Implementation:
        signature = inspect.signature(function)
        declared = list(signature.parameters.values())
        added = Entry(
            function,
            tuple(_parameter(each) for each in declared if each.kind is each.POSITIONAL_OR_KEYWORD),
            next((_parameter(each) for each in declared if each.kind is each.VAR_POSITIONAL), None),
            frozenset(each.name for each in declared if each.kind is each.KEYWORD_ONLY),
            _declared_type(signature.return_annotation),
            binary,
            model,
            gathers,
            is_cheap,
        )
        for name in names:
            OPERATORS.setdefault(name, Operator(name)).entries.append(added)
        return function

    return register


def _parameter(declared: inspect.Parameter) -> Parameter:
    annotation = declared.annotation
    return Parameter(
        declared.name.replace("_", " ").strip(),
        _declared_type(annotation),
        declared.default is not declared.empty,
        annotation in (Decimal, Decimal | None, list[Decimal]),
    )


def _declared_type(annotation: Value) -> Type:
    if annotation is Any or annotation is Item:
        return ANY if annotation is Any else ITEM
    origin: Any = get_origin(annotation)
    inner = get_args(annotation)
    if origin in (UnionType, Union):
        return union(map(_declared_type, inner))
    if origin is list:
        return list_of(_declared_type(inner[0]))
    return of_kind(KINDS[origin or annotation])


def free_of_charge(_steps: int) -> None:
    """`spend`, where nothing is counted."""


def suits(value: Value, wanted: Type) -> bool:
    if wanted.kinds and kind_of(value) not in wanted.kinds:
        return False
    item = wanted.item
    return not (type(value) is list and item and item.kinds) or all(suits(each, item) for each in value)


def converted(value: Value, wanted: Type) -> Value:
    """In a call, FEEL takes a list of one for its item, and a value for a list of one."""
    if value is None or not wanted.kinds or kind_of(value) in wanted.kinds:
        return value
    if "list" in wanted.kinds:
        return [value]
    with suppress(ValueError):
        (value,) = value if type(value) is list else (value,)
    return value


def as_decimals(value: Value) -> Value:
    return list(map(as_decimals, value)) if type(value) is list else value if value is None else exact(value)


def as_binary(value: Value) -> Value:
    return (
        list(map(as_binary, value))
        if type(value) is list
        else float(value)
        if type(value) is Decimal
        else value
    )


def finite(number: Value) -> Value:
    if type(number) in (int, float) and not math.isfinite(number):
        raise OverflowError
    return number


def cause_of(error: ArithmeticError | ValueError) -> str:
    if isinstance(error, Undefined):
        return str(error)
    if isinstance(error, ZeroDivisionError):
        return "divides by zero"
    return "has no real result" if isinstance(error, ValueError | InvalidOperation) else "is too large"
