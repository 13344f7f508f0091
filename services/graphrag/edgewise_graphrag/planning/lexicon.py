"""Sorts the words of a question into those that frame it and those that say what it is about."""

import re
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml
from py_rust_stemmers import SnowballStemmer

NAME, CONTENT, VERSION, TIME, AUTHOR = "X", "~", "V", "T", "A"
"""What stands for a linked name, for words of no class, and for what `periods` finds."""

_TOKEN = re.compile(r"[^\W_]+|-+>|=>|<-+|[→←]")
_ARTICLE = re.compile(r"\b(?:the|an?) $", re.IGNORECASE)
_ENDINGS = (("s", ""), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""))
_LEAST_LIKENESS = 0.8
_STEMMER = SnowballStemmer("english")


class Token(NamedTuple):
    """A word, or several that are read as one. `start` and `end` are places in the question."""

    symbol: str
    start: int
    end: int


def stem(word: str) -> str:
    return str(_STEMMER.stem_word(word.lower()))


@cache
def classes() -> dict[str, str]:
    """By word."""
    listed = yaml.load(files(__package__).joinpath("lexicon.yaml").read_bytes(), yaml.BaseLoader)  # noqa: S506
    return {word: name for name, words in listed.items() for word in words.split()} | {"all": ""}


@cache
def _classes_by_stem() -> dict[str, str]:
    # The first class wins, and a word that is passed over has no other forms.
    return {stem(word): name for word, name in reversed(classes().items()) if name}


def symbol_of(word: str) -> str:
    word = "→" if word.endswith(">") else "←" if word.startswith("<") else word.lower()
    if (known := classes().get(word)) is not None:
        return known
    # A stem alone cannot tell "depends" from "dependencies" and "dependents".
    plain = (word.removesuffix(ending) + rest for ending, rest in _ENDINGS if word.endswith(ending))
    return next(filter(None, map(classes().get, plain)), None) or _classes_by_stem().get(stem(word), CONTENT)


def respelt(question: str, token: Token) -> Token:
    """As the framing word that it may be a slip for."""
    word = question[token.start : token.end].lower()
    if token.symbol != CONTENT:
        return token
    alike = [each for each in classes() if each[0] == word[0] and len(each) >= len(word) - 1]
    near = get_close_matches(word, alike, 1, _LEAST_LIKENESS)
    return token._replace(symbol=classes()[near[0]]) if near else token


def tokens_of(question: str) -> list[Token]:
    return [Token(symbol_of(found[0]), *found.span()) for found in _TOKEN.finditer(question)]


def follows_an_article(question: str, token: Token) -> bool:
    return _ARTICLE.search(question, 0, token.start) is not None


def condensed(tokens: list[Token]) -> list[Token]:
    """Without the words that are passed over, and with each run of content words as one."""
    kept: list[Token] = []
    is_in_run = False
    for token in tokens:
        if token.symbol == CONTENT and is_in_run:
            kept[-1] = kept[-1]._replace(end=token.end)
        elif token.symbol:
            kept.append(token)
        is_in_run = token.symbol == CONTENT
    return kept
