"""Traits, and the keys by which a question may name them."""

from collections.abc import Iterable
from typing import TypeAlias

from edgewise_graphrag.words import WORD, name_key
from edgewise_platform.database import searchable

Trait: TypeAlias = tuple[str, str]
"""An attribute, and one of its values."""

_LONGEST_VALUE = 255
_MOST_WORDS = 5
_SHORTEST_PART = 3


def traits(**values: Iterable[str]) -> list[Trait]:
    found = ((name, searchable(value)[:_LONGEST_VALUE]) for name, each in values.items() for value in each)
    return sorted({(name, value) for name, value in found if value})


def keys_of(attribute: str, value: str) -> set[str]:
    """A service or a model may also be named by a part: Sheets for Google Sheets, llama for meta/llama-3."""
    keys = {name_key(value)}
    if attribute in ("service", "model"):
        words = WORD.findall(value)[:_MOST_WORDS]
        runs = (words[first:last] for first in range(len(words)) for last in range(first + 1, len(words) + 1))
        parts = (name_key("".join(run)) for run in runs if run[0][0].isalpha())
        keys.update(part for part in parts if len(part) >= _SHORTEST_PART)
    return keys
