"""Copies the definitions that some code uses, from the core and the runtime, into one namespace."""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple

from edgewise.formats.building import FreeNames
from edgewise_authoring.formats.python import runtime
from edgewise_authoring.formats.python.definitions import Passage, Symbol, source_of
from edgewise_authoring.formats.python.runtime import patterns
from edgewise_core.language import kinds
from edgewise_core.language.operators.calculations import changed_by
from edgewise_core.language.operators.patterns import compiled_pattern
from edgewise_core.language.operators.table import OPERATORS, Entry


def _symbol(definition: Callable[..., object]) -> Symbol:
    return Symbol(definition.__module__, definition.__name__)


_PATTERN_COMPILER = _symbol(patterns.compiled_pattern)
_SUBSTITUTES = {_symbol(compiled_pattern): _PATTERN_COMPILER}
_LOOKED_UP_BY = {_symbol(changed_by): ("+", "-", "*", "/")}
"""The operators that a helper finds in the table by name, where no import shows it."""
_TIMES = frozenset(map(_symbol, kinds.TEMPORAL_TYPES))
_KINDS_OF_TIME = {kinds.KINDS[each] for each in kinds.TEMPORAL_TYPES}
_ALWAYS = ("Failure",)
_FOR_EFFECTS = ("Result", "Secret", "Veto")
_AT_THE_TOP = ("Json", "JsonObject", "MISSING")


class Support(NamedTuple):
    head: list[str]
    """The imports, and what the headers of the workflow's functions need."""
    definitions: list[str]
    """Each after those that it needs as the module loads."""


def runtime_names() -> Collection[str]:
    return source_of(runtime.__name__).imports.keys()


def _is_ours(symbol: Symbol) -> bool:
    return symbol.module.startswith("edgewise")


@cache
def _origin(symbol: Symbol) -> Symbol:
    """Where it is defined, at the end of any chain of imports."""
    symbol = _SUBSTITUTES.get(symbol, symbol)
    if _is_ours(symbol) and (imported := source_of(symbol.module).imports.get(symbol.name)):
        return _origin(imported)
    return symbol


@cache
def _references(passage: Passage) -> frozenset[Symbol]:
    return frozenset(_origin(each) for each in passage.pieces if isinstance(each, Symbol))


@cache
def _left_empty(symbol: Symbol) -> Passage:
    return Passage(["class ", symbol, ':\n    """This workflow makes none."""'], frozenset(), frozenset())


def _needs_times(entry: Entry) -> bool:
    return any(
        each.type.kinds and each.type.kinds <= _KINDS_OF_TIME and not each.is_optional
        for each in entry.parameters
    )


class _Selection:
    """What some code can reach. A method is left out unless its name occurs after a dot.

    Without times, their classes are left empty, and the overloads that only they can reach are left out.
    """

    def __init__(
        self, used: Iterable[Symbol], attributes: Iterable[str], operators: Iterable[str], *, has_times: bool
    ) -> None:
        self.symbols: set[Symbol] = set()
        self.makes_times = False
        self._attributes, self._has_times = set(attributes), has_times
        self._entered: set[Symbol] = set()
        self._read: set[Passage] = set()
        self._pending = set(map(_origin, used))
        self._enter(operators)
        while self._pending:
            self._follow(self._pending.pop())
            if not self._pending:  # a name that was met later may be that of a method
                self._pending = {
                    each for each in self.symbols if not self._read.issuperset(self.passages(each))
                }

    def passages(self, symbol: Symbol) -> list[Passage]:
        if symbol in _TIMES and not self._has_times:
            return [_left_empty(symbol)]
        return [
            each
            for each in (
                source_of(symbol.module).definitions.get(symbol.name, ()) if _is_ours(symbol) else ()
            )
            if (not each.is_registration or symbol in self._entered)
            and (not each.method or each.method in self._attributes or each.method.startswith("__"))
        ]

    def references(self, symbol: Symbol) -> set[Symbol]:
        return set().union(*map(_references, self.passages(symbol)))

    def _enter(self, operators: Iterable[str]) -> None:
        for first, *overloads in (OPERATORS[name].entries for name in operators):
            kept = (first, *(each for each in overloads if self._has_times or not _needs_times(each)))
            self._entered.update(_symbol(each.function) for each in kept)
        self._pending |= self._entered - self.symbols

    def _follow(self, symbol: Symbol) -> None:
        self.symbols.add(symbol)
        self._enter(_LOOKED_UP_BY.get(symbol, ()))
        for passage in set(self.passages(symbol)) - self._read:
            self._read.add(passage)
            self._pending |= _references(passage) - self.symbols
            self._attributes |= passage.attributes
            if symbol.module != kinds.__name__:  # it makes a time only out of another
                self.makes_times |= not _TIMES.isdisjoint(map(_origin, passage.called))


class Needs(NamedTuple):
    """Of an operator, besides the standard library."""

    patterns: bool
    libraries: list[str]


@cache
def needs_of(operator: str) -> Needs:
    symbols = _Selection((), (), [operator], has_times=True).symbols
    lacking = {
        each.module
        for each in symbols
        if each.module.partition(".")[0] not in sys.stdlib_module_names
        and not (_is_ours(each) and each.name in source_of(each.module).definitions)
    }
    return Needs(_PATTERN_COMPILER in symbols, sorted(lacking))


def support_for(code: ast.Module, operators: Collection[str]) -> Support:
    parts = list(ast.walk(code))
    own = {each.name for each in code.body if isinstance(each, ast.FunctionDef | ast.ClassDef)}
    mentioned = {each.id for each in parts if isinstance(each, ast.Name)}
    mentioned |= {*_ALWAYS, *(_FOR_EFFECTS if "Effects" in own else ())}
    used = [Symbol(runtime.__name__, name) for name in runtime_names() if name in mentioned]
    attributes = {each.attr for each in parts if isinstance(each, ast.Attribute)}
    selection = _Selection(used, attributes, operators, has_times=False)
    if selection.makes_times:
        selection = _Selection(used, attributes, operators, has_times=True)

    own |= {name for name in mentioned if name.isupper()}
    symbols = _in_order(selection)
    names = _names_for(symbols, own)
    texts = {
        names[symbol]: "".join(
            each if isinstance(each, str) else names[_origin(each)]
            for part in passages
            for each in part.pieces
        ).rstrip()
        for symbol in symbols
        if (passages := selection.passages(symbol))
    }
    head = [*_imports({each: names[each] for each in symbols if not _is_ours(each)}), ""]
    head += [texts.pop(name) for name in _AT_THE_TOP if name in texts]
    groups = groupby(texts.values(), key=lambda text: text.startswith(("def ", "class ", "@")))
    return Support(head, [("\n\n\n" if is_block else "\n").join(group) for is_block, group in groups])


def _in_order(selection: _Selection) -> list[Symbol]:
    """Each module comes after those that it uses, and overloads come in the order of the table."""
    by_module: dict[str, set[Symbol]] = defaultdict(set)
    for symbol in selection.symbols:
        by_module[symbol.module].add(symbol)
    ordered: list[Symbol] = []

    def add(module: str) -> None:
        if not (own := sorted(by_module.pop(module, ()))):
            return
        for other in sorted({each.module for symbol in own for each in selection.references(symbol)}):
            add(other)
        written = list(source_of(module).definitions) if _is_ours(own[0]) else []
        ordered.extend(sorted(own, key=lambda symbol: written.index(symbol.name) if written else 0))

    entries = (each for operator in OPERATORS.values() for each in operator.entries)
    for module in (*(each.function.__module__ for each in entries), *sorted(by_module)):
        add(module)
    return ordered


def _names_for(symbols: list[Symbol], taken: set[str]) -> dict[Symbol, str]:
    """Those that generated code uses are fixed. Others give way to the workflow's, and to earlier ones."""
    fixed = {_origin(Symbol(runtime.__name__, name)): name for name in runtime_names()}
    free = FreeNames(taken | set(fixed.values()))
    return {each: fixed.get(each) or free.take(each.name or each.module) for each in symbols}


def _imports(names: dict[Symbol, str]) -> list[str]:
    whole, parts = [], defaultdict(list)
    for (module, name), own in sorted(names.items()):
        alias = "" if own == (name or module) else f" as {own}"
        if name:
            parts[module].append(name + alias)
        else:
            whole.append(f"import {module}{alias}")
    return whole + [f"from {module} import {', '.join(listed)}" for module, listed in parts.items()]
