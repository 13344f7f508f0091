"""Paths name values: `input.debt`, `state["Total Cholesterol"]`, `nodes.fetch.body.items[0]`."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final, Self, TypeAlias

from edgewise_core.values import Json, preview

Part: TypeAlias = str | int

MISSING: Final[Json] = object()
"""What a path leads to when it has no value. Null is a value."""

QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = r"[\w-]++"
_PART = re.compile(rf"\.({_NAME})|\[([0-9]{{1,9}})\]|\[({QUOTED})\]")
PATH_PATTERN = rf"(?:input|state|nodes|context)(?:\.{_NAME}|\[[0-9]{{1,9}}\]|\[{QUOTED}\])*+"


class NotationError(ValueError):
    """A path or a template is not written correctly."""


@dataclass(frozen=True, slots=True)
class Path:
    root: str
    parts: tuple[Part, ...]
    head: str = field(init=False, compare=False, repr=False)
    """The field or node that the path starts at; empty for the input as a whole."""
    tail: tuple[Part, ...] = field(init=False, compare=False, repr=False)
    """The parts after that."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "head", str(self.parts[0]) if self.parts else "")
        object.__setattr__(self, "tail", self.parts[1:])

    @classmethod
    def of(cls, root: str, *parts: Part) -> Self:
        return cls(root, parts)

    @classmethod
    def parse(cls, text: str) -> Self:
        if not text:
            raise NotationError("No variable is chosen: its path is empty.")
        if not re.fullmatch(PATH_PATTERN, text):
            raise NotationError(
                f"{preview(text)} is not a path. A path starts with input, state, nodes or context, "
                'and goes on with .name, ["any name"] or [0].'
            )
        root = re.split(r"[.\[]", text, maxsplit=1)[0]
        parts = tuple(
            name or (int(index) if index else unquote(quoted)) for name, index, quoted in _PART.findall(text)
        )
        if root != "input" and not (parts and isinstance(parts[0], str)):
            raise NotationError(f"{preview(text)} needs a name after {root}.")
        return cls(root, parts)

    def overlaps(self, other: "Path") -> bool:
        """Whether one of two paths with the same root lies within the other."""
        return all(mine == theirs for mine, theirs in zip(self.parts, other.parts, strict=False))

    def __str__(self) -> str:
        return self.root + "".join(map(_spell, self.parts))


def state_target(text: str) -> Path:
    path = Path.parse(text)
    if path.root != "state" or not all(isinstance(part, str) for part in path.parts):
        raise NotationError(f"{preview(text)} cannot be written. Only fields such as state.total can.")
    return path


def _spell(part: Part) -> str:
    if isinstance(part, str) and re.fullmatch(_NAME, part):
        return f".{part}"
    return f"[{json.dumps(part, ensure_ascii=False)}]"


def unquote(quoted: str) -> str:
    try:
        text: str = json.loads(quoted)
        text.encode()  # refuses half of a surrogate pair
    except ValueError:
        raise NotationError(f"{quoted} is not quoted as JSON text is.") from None
    return text


def follow(value: Json, parts: Iterable[Part]) -> Json:
    """The value at `parts` inside `value`, or MISSING."""
    for part in parts:
        if isinstance(part, str):
            value = value.get(part, MISSING) if isinstance(value, dict) else MISSING
        else:
            value = value[part] if isinstance(value, list) and part < len(value) else MISSING
    return value


def pointer(parts: Iterable[Part]) -> str:
    """An RFC 6901 JSON pointer."""
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in parts)
