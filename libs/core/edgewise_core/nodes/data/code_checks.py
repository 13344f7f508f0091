"""What can be told about code without running it. These are warnings: a line may never be reached."""

import ast
import builtins
import re
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

SANDBOX_MODULES = frozenset(
    {"__future__", "asyncio", "base64", "binascii", "bisect", "collections", "colorsys", "copy", "csv"}
    | {
        "dataclasses",
        "datetime",
        "decimal",
        "fnmatch",
        "functools",
        "hashlib",
        "itertools",
        "json",
        "keyword",
    }
    | {"math", "os", "os.path", "pathlib", "posixpath", "random", "re", "stat", "statistics", "sys", "time"}
    | {"tomllib", "typing", "unicodedata"}
)
"""Those that Monty has. A test compares them with the installed release."""

_FILE = "edgewise-code-node"
_USE_CPYTHON = 'Set "runtime": "cpython", or do without it.'
_UNSUPPORTED = {ast.Yield: "yield", ast.YieldFrom: "yield", ast.Delete: "del"}
_JAVASCRIPT_IMPORT = re.compile(
    r"""(?:\b(?:require|import)\(|^[ \t]*import\b[^'"\n]{0,200})\s{0,9}['"]([^'"\n]{1,200})['"]""",
    re.MULTILINE,
)
_MOST_DOUBTS = 20

warnings.filterwarnings("ignore", module=_FILE)  # the parser would log an author's slips as ours


class Doubt(NamedTuple):
    code: str
    problem: str
    remedy: str


_NO_MAIN = Doubt("missing_main", "does not define main", "Define a function main that returns the outputs.")


@lru_cache(maxsize=512)
def doubts_about(source: str, language: str, runtime: str) -> tuple[Doubt, ...]:
    found = _about_javascript(source) if language == "javascript" else _about_python(source, runtime)
    return tuple(dict.fromkeys(found))[:_MOST_DOUBTS]


def _about_javascript(source: str) -> Iterator[Doubt]:
    for name in _JAVASCRIPT_IMPORT.findall(source):
        yield Doubt("missing_module", f"imports {name}, but JavaScript has no modules here", "Do without it.")
    if not re.search(r"\bmain\b", source):
        yield _NO_MAIN


def _about_python(source: str, runtime: str) -> Iterator[Doubt]:
    try:
        tree = ast.parse(source, _FILE)
    except SyntaxError as error:
        yield Doubt("invalid_code", f"cannot be read at line {error.lineno or 1}: {error.msg}", "Correct it.")
        return
    except (ValueError, RecursionError, MemoryError):
        yield Doubt("invalid_code", "is nested too deeply, or is not text", "Correct it.")
        return
    parts = list(ast.walk(tree))
    if not any("main" in (getattr(part, "name", None), getattr(part, "id", None)) for part in parts):
        yield _NO_MAIN
    for part in parts:
        for module in _imported(part):
            if module.partition(".")[0] not in sys.stdlib_module_names:
                remedy = "Do without it, or call a service that has it, as an activity of your own."
                yield Doubt(
                    "missing_module", f"imports {module}, which is not in the standard library", remedy
                )
            elif runtime == "sandbox" and module not in SANDBOX_MODULES:
                yield Doubt("missing_module", f"imports {module}, which the sandbox lacks", _USE_CPYTHON)
        if runtime == "sandbox" and (feature := _unsupported(part)):
            yield Doubt("unsupported_code", f"uses {feature}, which the sandbox lacks", _USE_CPYTHON)


def _imported(part: ast.AST) -> list[str]:
    if isinstance(part, ast.ImportFrom):
        return ["." * part.level + (part.module or "")]
    return [alias.name for alias in part.names] if isinstance(part, ast.Import) else []


def _unsupported(part: ast.AST) -> str | None:
    match part:
        case ast.ClassDef(bases=[ast.Name(id=base), *_]) if base != "object" and hasattr(builtins, base):
            return f"a subclass of {base}"
        case ast.Call(func=ast.Attribute(value=ast.Name(id="re"), attr="sub"), args=[_, ast.Lambda(), *_]):
            return "re.sub with a function"
    return _UNSUPPORTED.get(type(part))
