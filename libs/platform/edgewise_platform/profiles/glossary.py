"""Looks a node up in `glossary.yaml`."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import yaml

WORK = "work"
_WORD = re.compile(r"[^\W_]+")


class Entry(NamedTuple):
    role: str = WORK
    meaning: str = ""


@cache
def _entries() -> dict[str, Entry]:
    roles = yaml.safe_load(files(__package__).joinpath("glossary.yaml").read_bytes())
    return {
        term: Entry(role, meaning)
        for role, meanings in roles.items()
        for meaning, terms in meanings.items()
        for term in terms
    }


@lru_cache(maxsize=1000)
def _longest_term_in(text: str) -> Entry | None:
    spaced = f" {' '.join(_WORD.findall(text.lower()))} "
    terms = [term for term in _entries() if f" {term} " in spaced]
    return _entries()[max(terms, key=len)] if terms else None


def look_up(type_words: str, title_words: str) -> Entry:
    """A title can add a meaning, as in a request named "Post to Slack", but only the type gives a role."""
    by_type, by_title = _longest_term_in(type_words) or Entry(), _longest_term_in(title_words) or Entry()
    return by_type if by_type.meaning or by_title.role != WORK else by_title
