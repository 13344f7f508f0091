"""Writing Python. An author's text reaches the module only through these functions, and so stays text."""

import builtins
import keyword
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise

from edgewise.formats.building import FreeNames
from edgewise_authoring.formats.python.support import runtime_names
from edgewise_core.language.kinds import TEMPORAL_TYPES
from edgewise_core.values import Json

WIDTH = 100
_INDENT = "    "
_LONGEST_NAME = 40
_OWN_NAMES = (
    "run",
    "inputs",
    "effects",
    "Effects",
    "state",
    "answers",
    "output",
    "outcome",
    "failure",
    "all_digits",
)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<=[ (])lambda [^:]*+:|[][(){},]')


class CannotExport(Exception):
    """Says what it is that has no equal in plain Python."""


class Loose(str):
    """Code that needs brackets around it, to be the operand of one of Python's operators."""

    __slots__ = ()


class Code(str):
    """Stands among data for something that the module defines."""

    __slots__ = ()


def enclosed(code: str) -> str:
    return f"({code})" if isinstance(code, Loose) else code


class Names:
    """Identifiers that hide nothing which the module uses."""

    def __init__(self, outer: "Names | None" = None, *, is_namespace: bool = False) -> None:
        """In a namespace, a name hides nothing."""
        hidden = ("bound_operator",) if is_namespace else (*dir(builtins), *runtime_names(), *_OWN_NAMES)
        self._reserved = {*keyword.kwlist, *hidden}
        self.free: FreeNames = FreeNames(set(outer.free.taken if outer else self._reserved))

    def take(self, words: str, fallback: str = "step", *, is_constant: bool = False) -> str:
        spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", "_", words[: 4 * _LONGEST_NAME])
        plain = unicodedata.normalize("NFKC", spaced.upper() if is_constant else spaced.lower())
        name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in plain)
        name = re.sub(r"_+", "_", name).strip("_")[:_LONGEST_NAME].rstrip("_")
        name = unicodedata.normalize(
            "NFKC", name if name.isidentifier() else f"{fallback}_{name}".rstrip("_")
        )
        return self.free.take(f"{name}_" if name in self._reserved else name)


def escaped(text: str) -> str:
    """For between double quotes."""
    return "".join('\\"' if letter == '"' else repr(letter)[1:-1] for letter in text)


def literal(value: Json) -> str:
    if isinstance(value, dict):
        return dictionary((key, literal(item)) for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, (Decimal, *TEMPORAL_TYPES)):
        return call("Decimal" if isinstance(value, Decimal) else "parse_temporal", literal(str(value)))
    if isinstance(value, Code):
        return value
    return f'"{escaped(value)}"' if isinstance(value, str) else repr(value)


def dictionary(fields: Iterable[tuple[str, str]]) -> str:
    return f"{{{', '.join(f'{literal(key)}: {code}' for key, code in fields)}}}"


def call(function: str, *arguments: str, **keywords: str | None) -> str:
    named = (f"{name}={code}" for name, code in keywords.items() if code is not None)
    return f"{function}({', '.join((*arguments, *named))})"


def comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, WIDTH - 20)]


def docstring(*paragraphs: str) -> list[str]:
    lines: list[str] = []
    for paragraph in filter(str.strip, paragraphs):
        for line in paragraph.strip().splitlines():
            lines += map(escaped, textwrap.wrap(line, WIDTH - 10) or [""])
        lines.append("")
    first, *rest = lines[:-1]
    return [_Verbatim(line) for line in ([f'"""{first}', *rest, '"""'] if rest else [f'"""{first}"""'])]


class _Verbatim(str):
    """A line that is no code, and so is never broken."""

    __slots__ = ()


def indented(lines: Iterable[str]) -> list[str]:
    return [type(line)(_INDENT + line) if line else line for line in lines]


def suite(header: str, body: Iterable[str]) -> list[str]:
    lines = list(body)
    does_something = any(line and not line.lstrip().startswith("#") for line in lines)
    return [f"{header}:", *indented(lines if does_something else [*lines, "pass"])]


def laid_out(lines: Iterable[str]) -> str:
    return "\n".join(part for line in lines for part in _broken(line))


def _broken(line: str) -> Iterator[str]:
    """A long line is broken inside its widest brackets, with an item on each line."""
    is_code = not isinstance(line, _Verbatim) and not line.lstrip().startswith("#")
    cuts = _widest_brackets(line) if is_code and len(line) > WIDTH else []
    if not cuts:
        yield line
        return
    margin = line[: len(line) - len(line.lstrip())]
    items = [line[start + 1 : end].strip() for start, end in pairwise(cuts)]
    yield line[: cuts[0] + 1]
    for item in filter(None, items):
        yield from _broken(f"{margin}{_INDENT}{item}{',' if items[1:] else ''}")
    yield margin + line[cuts[-1] :]


def _widest_brackets(line: str) -> list[int]:
    """The places of the two brackets, and of the commas directly between them."""
    widest: list[int] = []
    cuts: list[int] = []
    depth = 0
    for token in _TOKEN.finditer(line):
        if token[0] in ("(", "[", "{"):
            cuts, depth = cuts if depth else [token.start()], depth + 1
        elif token[0] == "," and depth == 1:
            cuts.append(token.start())
        elif token[0] in (")", "]", "}") and depth:
            depth -= 1
            if not depth and token.start() - cuts[0] > (widest[-1] - widest[0] if widest else WIDTH // 5):
                widest = [*cuts, token.start()]
    return widest
