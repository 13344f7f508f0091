"""Traits, and the keys by which a question may name them."""

from collections.abc import Iterable
from typing import TypeAlias

from edgewise_graphrag.words import WORD, name_key
from edgewise_platform.database import searchable

Trait: TypeAlias = tuple[str, str]
"""An attribute, and one of its values."""

_LONGEST_VALUE = 255
_MOST_WORDS = 5
_SHORTEST_PART = 5
_SHORTEST_PLURAL = 4


def traits(**values: Iterable[str]) -> list[Trait]:
    found = ((name, searchable(value)[:_LONGEST_VALUE]) for name, each in values.items() for value in each)
    return sorted({(name, value) for name, value in found if value})


def keys_of(attribute: str, value: str) -> set[str]:
    """A service or a model may also be named by a part: Sheets for Google Sheets, llama for meta/llama-3."""
    keys = {name_key(value)}
    if attribute in ("service", "type"):
        keys |= {
            key.removesuffix("s") if key.endswith("s") else f"{key}s"
            for key in keys
            if len(key) >= _SHORTEST_PLURAL
        }
    if attribute == "secret":
        keys.update(map(name_key, value.split(": ", 1)))
    for name in value.split("/")[-2:] if attribute == "model" else ():
        words = WORD.findall(name)[:_MOST_WORDS]
        keys.update(name_key("".join(words[:last])) for last in range(1, len(words) + 1))
    if attribute == "service":
        words = WORD.findall(value)[:_MOST_WORDS]
        parts = (part for cut in range(1, len(words)) for part in (words[:cut], words[cut:]))
        keys.update(key for part in parts if len(key := "".join(part)) >= _SHORTEST_PART)
    return {key for key in keys if not key.isdigit() or key == name_key(value)}
