"""Text with placeholders: `{{ input.name }}`, `{{ state.ok | python }}`, `{{ input.x | format(".1f") }}`.

A template is parsed once and values are only ever printed into it, so data cannot become syntax.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from edgewise_core.values import preview
from edgewise_core.values.paths import PATH_PATTERN, QUOTED, NotationError, Path, unquote

_PLACEHOLDER = re.compile(
    rf"\{{\{{\s*(?:(?P<text>{QUOTED})|(?P<path>{PATH_PATTERN})"
    rf"\s*(?:\|\s*(?:(?P<filter>python|optional)|format\((?P<spec>{QUOTED})\)))?)\s*\}}\}}"
)
# Python's format specification, with widths small enough that a template cannot exhaust memory.
FORMAT_SPEC = re.compile(r"(?:.?[<>=^])?[-+ ]?z?#?0?[0-9]{0,3}[,_]?(?:\.[0-9]{1,2})?[bdeEfFgGosxX%]?")


@dataclass(frozen=True, slots=True)
class Placeholder:
    path: Path
    spec: str | None = None
    """None prints as JSON does; otherwise Python's `format` does, with this specification."""
    is_optional: bool = False
    """Null, or no value at all, prints as nothing."""

    def __str__(self) -> str:
        if self.spec is None:
            return f"{{{{ {self.path}{' | optional' if self.is_optional else ''} }}}}"
        printer = f"format({json.dumps(self.spec)})" if self.spec else "python"
        return f"{{{{ {self.path} | {printer} }}}}"


Piece: TypeAlias = str | Placeholder


def parse_template(source: str) -> list[Piece]:
    pieces: list[Piece] = []
    position = 0
    while (start := source.find("{{", position)) >= 0:
        while source.startswith("{{{", start):  # a plain brace just before a placeholder
            start += 1
        match = _PLACEHOLDER.match(source, start)
        if not match:
            raise NotationError(
                f"{preview(source[start:])} is not a placeholder. "
                'Write {{ input.name }} for a value, or {{ "{{" }} for the braces themselves.'
            )
        pieces += [source[position:start], _piece(match)]
        position = match.end()
    return [piece for piece in (*pieces, source[position:]) if piece]


def _piece(match: re.Match[str]) -> Piece:
    if match["text"]:
        return unquote(match["text"])
    spec = unquote(match["spec"]) if match["spec"] else "" if match["filter"] == "python" else None
    if spec and not FORMAT_SPEC.fullmatch(spec):
        raise NotationError(f"{spec!r} is not a format. Try one such as '.1f', ',d' or '.0%'.")
    return Placeholder(Path.parse(match["path"]), spec, is_optional=match["filter"] == "optional")


def write_template(pieces: Iterable[Piece]) -> str:
    """The source that `parse_template` reads as these pieces."""
    source, text = [], ""
    for piece in (*pieces, None):
        if isinstance(piece, str):
            text += piece
        else:
            source += [text.replace("{{", '{{ "{{" }}'), str(piece or "")]
            text = ""
    return "".join(source)
