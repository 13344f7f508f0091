"""Reads a module's source as definitions, each with the others that it refers to."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

_LINTER_NOTE = re.compile(rb"  # (?:noqa|type): .*")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Symbol(NamedTuple):
    module: str
    name: str
    """Empty for the module itself."""


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    """A stretch of a definition, which a copy has whole or not at all."""

    pieces: list[str | Symbol]
    attributes: frozenset[str]
    """The names that it has after a dot."""
    called: frozenset[Symbol]
    """Those that it calls, or takes an attribute of."""
    method: str | None = None
    is_registration: bool = False
    """It is the decorator that enters a function in the table."""


@dataclass(slots=True)
class Source:
    definitions: dict[str, list[Passage]] = field(default_factory=dict)
    imports: dict[str, Symbol] = field(default_factory=dict)


@cache
def source_of(module: str) -> Source:
    spec = find_spec(module)
    return _Reader(module, Path(spec.origin).read_bytes()).source if spec and spec.origin else Source()


class _Reader:
    def __init__(self, module: str, text: bytes) -> None:
        self._module, self._text = module, _LINTER_NOTE.sub(b"", text)
        self._line_starts = [0, *accumulate(map(len, self._text.splitlines(keepends=True)))]
        self.source = Source()
        defined: dict[str, ast.stmt] = {}
        for part in ast.parse(self._text).body:
            match part:
                case ast.Import(names=names):
                    self.source.imports |= {each.asname or each.name: Symbol(each.name, "") for each in names}
                case ast.ImportFrom(module=str(origin), names=names):
                    self.source.imports |= {
                        each.asname or each.name: Symbol(origin, each.name) for each in names
                    }
                case (
                    ast.FunctionDef(name=name)
                    | ast.ClassDef(name=name)
                    | ast.Assign(targets=[ast.Name(id=name)])
                    | ast.AnnAssign(target=ast.Name(id=name))
                ):
                    defined[name] = part
        self._known = defined.keys() | self.source.imports.keys()
        self.source.definitions = {name: list(self._passages(part)) for name, part in defined.items()}

    def _span(self, part: ast.expr | ast.keyword) -> tuple[int, int]:
        starts = self._line_starts
        return starts[part.lineno - 1] + part.col_offset, starts[(part.end_lineno or 1) - 1] + (
            part.end_col_offset or 0
        )

    def _passages(self, part: ast.stmt) -> Iterator[Passage]:
        decorators: list[ast.expr] = getattr(part, "decorator_list", [])
        first = min([part.lineno, *(each.lineno for each in decorators)]) - 1
        match decorators:
            case [ast.Call(func=ast.Name(id="entry")) as registration]:
                yield self._registration(registration)
                first = part.lineno - 1
        members = part.body if isinstance(part, ast.ClassDef) and part.body[1:] else [part]
        for each in members:
            last = each.end_lineno or 0
            pieces, attributes, called = self._between(
                part, self._line_starts[first], self._line_starts[last]
            )
            is_optional = isinstance(each, ast.FunctionDef) and each is not members[0]
            yield Passage(
                pieces,
                attributes,
                called,
                each.name if isinstance(each, ast.FunctionDef) and is_optional else None,
            )
            first = last

    def _registration(self, call: ast.Call) -> Passage:
        """Without its model, which only the prover needs."""
        arguments: list[ast.expr | ast.keyword] = [
            *call.args,
            *(each for each in call.keywords if each.arg != "model"),
        ]
        parts = [self._between(each, *self._span(each)) for each in arguments]
        pieces = [piece for own, _, _ in parts for piece in (", ", *own)][1:]
        return Passage(
            ["@", Symbol(self._module, "entry"), "(", *pieces, ")\n"],
            frozenset().union(*(attributes for _, attributes, _ in parts)),
            frozenset().union(*(called for _, _, called in parts)),
            is_registration=True,
        )

    def _between(
        self, whole: ast.AST, start: int, end: int
    ) -> tuple[list[str | Symbol], frozenset[str], frozenset[Symbol]]:
        inside = [
            each
            for each in ast.walk(whole)
            if isinstance(each, ast.expr) and start <= self._span(each)[0] < end
        ]
        pieces: list[str | Symbol] = []
        for (at, until), piece in sorted(self._changes(whole), key=lambda change: change[0]):
            if start <= at < end:
                pieces += self._text[start:at].decode(), piece
                start = until
        heads = [each.func for each in inside if isinstance(each, ast.Call)]
        heads += (each.value for each in inside if isinstance(each, ast.Attribute))
        called = {Symbol(self._module, each.id) for each in heads if isinstance(each, ast.Name)}
        return (
            [*pieces, self._text[start:end].decode()],
            frozenset(each.attr for each in inside if isinstance(each, ast.Attribute)),
            frozenset(called.intersection(pieces)),
        )

    def _changes(self, whole: ast.AST) -> Iterator[tuple[tuple[int, int], str | Symbol]]:
        for name in _free_names(whole, frozenset()):
            if name.id in self._known:
                yield self._span(name), Symbol(self._module, name.id)
        if isinstance(whole, ast.FunctionDef | ast.ClassDef):
            keyword = "def " if isinstance(whole, ast.FunctionDef) else "class "
            at = self._line_starts[whole.lineno - 1] + len(keyword)
            yield (at, at + len(whole.name)), Symbol(self._module, whole.name)
        for each in whole.body if isinstance(whole, ast.ClassDef) else ():
            # A dataclass looks up a quoted type in sys.modules, where a caller need not have put the module.
            if isinstance(each, ast.AnnAssign) and isinstance(each.annotation, ast.Constant):
                yield self._span(each.annotation), "object"


def _free_names(part: ast.AST, bound: frozenset[str]) -> Iterator[ast.Name]:
    """Those that mean something at the top of the module, and not a local variable or a field."""
    inner = bound
    within: list[ast.AST] = []
    if isinstance(part, ast.Name):
        yield from [part] * (part.id not in bound)
    elif isinstance(part, ast.FunctionDef | ast.Lambda):
        within = list(part.body) if isinstance(part.body, list) else [part.body]
        inner |= {each.arg for each in ast.iter_child_nodes(part.args) if isinstance(each, ast.arg)}
        inner |= {name for each in within for name in _bound_in(each)}
    elif isinstance(part, _COMPREHENSIONS):
        bound |= {name for each in part.generators for name in _bound_in(each.target)}
    elif isinstance(part, ast.ClassDef):
        within = [each for each in part.body if isinstance(each, ast.AnnAssign | ast.Assign)]
        for each in within:
            yield from (name for name in _free_names(each, bound) if isinstance(name.ctx, ast.Load))
    for child in ast.iter_child_nodes(part):
        if not (child in within and isinstance(part, ast.ClassDef)):
            yield from _free_names(child, inner if child in within else bound)


def _bound_in(part: ast.AST) -> Iterator[str]:
    if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
        yield part.id
    elif isinstance(part, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and part.name:
        yield part.name
    if not isinstance(part, ast.FunctionDef | ast.Lambda):
        for child in ast.iter_child_nodes(part):
            if not (isinstance(part, ast.comprehension) and child is part.target):
                yield from _bound_in(child)
