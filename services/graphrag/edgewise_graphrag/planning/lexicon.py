"""Splits a question into words, and looks phrases up in `lexicon.yaml`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import yaml

FILLER = "filler"
VAGUE = "vague"
"""The value of a filler that is harmless beside a noun, and cannot be all that a clause says."""
ARTICLES = ("a", "an", "the")
LONGEST_PHRASE = 7
Meaning: TypeAlias = tuple[str, str]
"""A symbol, and its value if it has one."""

_NO_FIELD = (
    r"(?!(?:input|output|state)\.(?![\w.-]*\b(?:com|org|net|gov|io)\b))"
    r"(?<!input\.)(?<!output\.)(?<!state\.)"
)
"""A path such as `input.amount` is no host."""
_WORD = re.compile(
    r"""(?<!\w)["“`](?P<quoted>[^"”`]{1,255})["”`]|(?<!\w)['‘](?P<single>[^'’]{1,255})['’](?!\w)"""  # noqa: RUF001
    rf"|(?i:https?://)(?=\s|$|[,?])|(?i:https?://)?{_NO_FIELD}"
    r"(?P<host>(?:[a-zA-Z\d-]{1,63}\.){1,8}[a-zA-Z]{2,24}|localhost|\d{1,3}(?:\.\d{1,3}){3})\b(?:/[^\s?]*)?"
    r"|\bw/o\b|\bw/|==|[≥≤]|\d+(?=kg\b)|\d{1,3}(?:,\d{3})+|\d+\.\d+|(?P<denied>n['’]t\b)|[^\W_]+?(?=n['’]t\b)|[^\W_]+|-+>|=>|→|[<>]=?|[,;+&=]|(?<=\w)/(?=\w)"  # noqa: RUF001
)
_SPELLINGS = {"ca": "can", "wo": "will", "=>": "->", "→": "->", "-->": "->", ";": ",", "w/": "with"}
_SPELLINGS |= {"w/o": "without", "≥": ">=", "≤": "<=", "==": "="}
_ENDINGS = (
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ied", "y"),
    ("ed", "e"),
    ("ed", ""),
    ("ing", "e"),
    ("ing", ""),
)


class Word(NamedTuple):
    text: str
    """In lower case."""
    start: int
    end: int
    form: str = ""
    """`quoted` or `host`."""


def words(listed: str) -> tuple[str, ...]:
    return tuple(listed.split())


CALLING = words(
    "call calls calling use uses using invoke invokes invoking execute executes rely relies relying"
    " need needs include includes reference references require requires"
)


EXCEPTING = words("other except exclud apart aside besides but")
THRESHOLDS = words(
    "limit limits threshold thresholds cutoff cap window period rule rules criteria conditions"
)
"""What a decision is called by those who think of its numbers."""


def words_of(question: str) -> list[Word]:
    split = []
    for found in _WORD.finditer(question):
        quoted = found["quoted"] or found["single"]
        text = "not" if found["denied"] else (quoted or found["host"] or found[0]).lower()
        form = "quoted" if quoted else "host" if found["host"] else ""
        split.append(Word(_SPELLINGS.get(text, text), *found.span(), form))
    return split


def forms_of(word: str) -> Iterator[str]:
    """The word, and then what it may be a form of."""
    yield word
    if word in _irregular():
        yield _irregular()[word]
    for ending, rest in _ENDINGS:
        if word.endswith(ending) and len(plain := word.removesuffix(ending) + rest) > 2:  # noqa: PLR2004
            yield plain
            if ending in ("ed", "ing") and plain[-1] == plain[-2]:
                yield plain[:-1]


@cache
def _listed() -> dict[str, Any]:
    text = files(__package__).joinpath("lexicon.yaml").read_bytes()
    listed: dict[str, Any] = yaml.load(text, yaml.BaseLoader)  # noqa: S506 - it reads "no" and "on" as words
    return listed


@cache
def _phrases() -> dict[tuple[str, ...], Meaning]:
    listed = dict(_listed())
    del listed["walks"], listed["irregular"]
    groups = [
        ((FILLER, ""), listed.pop(FILLER)),
        ((FILLER, VAGUE), listed.pop(VAGUE)),
        *(((name, ""), each) for name, each in listed.pop("symbols").items()),
    ]
    groups += (((name, value), each) for name, values in listed.items() for value, each in values.items())
    return {
        spelling: meaning
        for meaning, phrases in groups
        for phrase in phrases.replace('"', "").split(",")
        for spelling in product(*(word.split("|") for word in phrase.split()))
    }


@cache
def _irregular() -> dict[str, str]:
    return {
        form: forms[0] for forms in map(str.split, _listed()["irregular"].split(",")) for form in forms[1:]
    }


@cache
def known_words() -> set[str]:
    return {word for phrase in _phrases() for word in phrase} | _walk_classes().keys()


@cache
def _openings() -> set[tuple[str, ...]]:
    return {phrase[:length] for phrase in _phrases() for length in range(1, len(phrase) + 1)}


def phrase_at(said: Sequence[Word], first: int) -> tuple[int, Meaning] | None:
    """The longest that starts there: how many words it has, and what it means."""
    found, begun = None, [tuple[str, ...]()]
    for length, word in enumerate(said[first : first + LONGEST_PHRASE], 1):
        if word.form:
            break
        if word.text in ARTICLES and length > 1:
            continue
        begun = [
            longer
            for each in begun
            for form in forms_of(word.text)
            if (longer := (*each, form)) in _openings()
        ]
        if meaning := next(filter(None, map(_phrases().get, begun)), None):
            found = length, meaning
    return found


def vague_among(fillers: Iterable[str]) -> set[str]:
    return {
        word for word in fillers if (FILLER, VAGUE) in (_phrases().get((form,)) for form in forms_of(word))
    }


@cache
def _walk_classes() -> dict[str, str]:
    return {word: name for name, each in _listed()["walks"].items() for word in each.replace('"', "").split()}


def walk_class(word: str) -> str | None:
    return next(filter(None, map(_walk_classes().get, forms_of(word))), None)
