"""Finds nodes' names in a question, however they are typed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from edgewise_graphrag.planning.lexicon import CONTENT, NAME, Token
from edgewise_graphrag.words import WORD, name_key

_MOST_WORDS = 24
_SHORTEST_MISSPELT = 5
_LEAST_LIKENESS = 0.85
_MOST_LETTERS_OFF = 2


class Found(NamedTuple):
    token: Token
    is_certain: bool
    """A name made only of framing words, such as Output, may just be framing the question."""


def phrases(question: str, tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Each run of words, with the key of the name that it would be."""
    words = [name_key(question[token.start : token.end]) for token in tokens]
    for first in range(len(tokens)):
        for last in range(first, min(first + _MOST_WORDS, len(tokens))):
            if words[first] and words[last]:
                yield "".join(words[first : last + 1]), tokens[first : last + 1]


def names_in(question: str, tokens: list[Token], keys: Collection[str]) -> list[Found]:
    """Where one name is part of another, the longer counts."""
    runs = list(phrases(question, tokens))
    exact = [run for key, run in runs if key in keys]
    unexplained = {token for token in tokens if token.symbol == CONTENT}.difference(*exact)
    by_initial = defaultdict(list)
    for key in keys:
        by_initial[key[:1]].append(key)
    misspelt: dict[str, tuple[float, list[Token]]] = {}
    for key, run in runs:
        if unexplained.intersection(run) and (near := nearest_key(key, by_initial[key[:1]])):
            misspelt[near[1]] = max(misspelt.get(near[1], (0, [])), (near[0], run))
    named = {key for key, _ in runs if key in keys}
    candidates = [*exact, *(run for key, (_, run) in sorted(misspelt.items()) if key not in named)]

    found: list[Found] = []
    for run in sorted(candidates, key=lambda run: run[0].start - run[-1].end):
        name = Found(Token(NAME, run[0].start, run[-1].end), any(token.symbol == CONTENT for token in run))
        if not any(overlap(name.token, other.token) and other.is_certain for other in found):
            found.append(name)
    return [*found, *_shortened_names(question, [run for _, run in runs], keys, unexplained, found)]


def _shortened_names(
    question: str, runs: list[list[Token]], keys: Collection[str], unexplained: set[Token], whole: list[Found]
) -> list[Found]:
    """None is certain: its words may as well describe something."""
    found = list(whole)
    for run in sorted(filter(unexplained.intersection, runs), key=len, reverse=True):
        token = Token(NAME, run[0].start, run[-1].end)
        is_free = not any(overlap(token, other.token) for other in found)
        if is_free and keys_shortened_to(question[token.start : token.end], keys):
            found.append(Found(token, is_certain=False))
    return found[len(whole) :]


def keys_shortened_to(text: str, keys: Collection[str]) -> list[str]:
    """The names that are this with some words left out: Format Results for Format Organic Results."""
    words = WORD.findall(text.casefold())
    letters = sum(map(len, words))
    fitting = (key for key in keys if words[1:] and letters < len(key) <= 2 * letters)
    return [key for key in fitting if _has_in_order(key, words)]


def _has_in_order(key: str, words: list[str]) -> bool:
    place = 0
    for word in words:
        if (place := key.find(word, place)) < 0:
            return False
        place += len(word)
    return True


def nearest_key(key: str, keys: Collection[str]) -> tuple[float, str] | None:
    """The name that this is a slip of the fingers for. Step 12 is none for Step 13."""
    if len(key) < _SHORTEST_MISSPELT:
        return None
    if (with_ampersand := key.replace("and", "")) != key and with_ampersand in keys:
        return 1, with_ampersand
    rated = (
        (1 - 1 / len(key) / 2 if _is_swap(key, other) else SequenceMatcher(None, key, other).ratio(), other)
        for other in keys
        if abs(len(other) - len(key)) <= _MOST_LETTERS_OFF
        and len(set(key) ^ set(other)) <= _MOST_LETTERS_OFF
        and _digits(key) == _digits(other)
    )
    return max((each for each in rated if each[0] >= _LEAST_LIKENESS), default=None)


def overlap(one: Token, other: Token) -> bool:
    return one.start < other.end and other.start < one.end


def _is_swap(key: str, other: str) -> bool:
    return sorted(key) == sorted(other) and sum(map(str.__ne__, key, other)) == _MOST_LETTERS_OFF


def _digits(key: str) -> list[str]:
    return list(filter(str.isdigit, key))
