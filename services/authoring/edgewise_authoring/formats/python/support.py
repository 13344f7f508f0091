"""Copies from the runtime the definitions that some code uses, with the imports that those need."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from edgewise_authoring.formats.python import runtime
from edgewise_core.analysis.graph import reachable_from

_FILES = ("values", "comparisons", "arithmetic", "contracts", "state", "data")
_LINTER_NOTE = re.compile(r"  # noqa: .*")


class _Definition(NamedTuple):
    source: str
    uses: frozenset[str]


class Support(NamedTuple):
    imports: list[str]
    definitions: dict[str, str]
    """By name, each after those that it needs as the module loads."""


@cache
def _runtime() -> tuple[dict[str, _Definition], dict[str, str]]:
    """The definitions, and where each imported name is from: nowhere, if it is a module."""
    definitions, origins = {}, {"Protocol": "typing"}
    for file in _FILES:
        lines = _LINTER_NOTE.sub("", (files(runtime) / f"{file}.py").read_text(encoding="utf-8")).splitlines()
        for part in ast.parse("\n".join(lines)).body:
            match part:
                case ast.Import(names=names):
                    origins |= {alias.name: "" for alias in names}
                case ast.ImportFrom(module=str(module), names=names) if not module.startswith(
                    runtime.__name__
                ):
                    origins |= {alias.name: module for alias in names}
                case (
                    ast.FunctionDef(name=name)
                    | ast.ClassDef(name=name)
                    | ast.Assign(targets=[ast.Name(id=name)])
                    | ast.AnnAssign(target=ast.Name(id=name))
                ):
                    source = "\n".join(lines[part.lineno - 1 : part.end_lineno])
                    definitions[name] = _Definition(source, frozenset(_names_in(part)))
    return definitions, origins


def _names_in(tree: ast.AST) -> Iterator[str]:
    return (part.id for part in ast.walk(tree) if isinstance(part, ast.Name))


def runtime_names() -> set[str]:
    definitions, origins = _runtime()
    return {*definitions, *origins}


def support_for(code: ast.AST) -> Support:
    definitions, origins = _runtime()
    used = reachable_from(_names_in(code), lambda name: definitions[name].uses if name in definitions else ())
    needed = {name: each.source for name, each in definitions.items() if name in used}
    return Support(_imports(sorted(used & origins.keys()), origins), needed)


def _imports(names: Iterable[str], origins: dict[str, str]) -> list[str]:
    by_module = defaultdict(list)
    for name in names:
        by_module[origins[name]].append(name)
    whole = [f"import {name}" for name in by_module.pop("", [])]
    return whole + [f"from {module} import {', '.join(parts)}" for module, parts in sorted(by_module.items())]
