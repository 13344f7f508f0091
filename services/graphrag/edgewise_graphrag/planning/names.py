"""Finds nodes' names in a question, however they are typed."""

from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from edgewise_graphrag.planning.lexicon import Word, forms_of
from edgewise_graphrag.words import WORD, name_key

_MOST_WORDS = 24
_MOST_WORDS_OF_A_FIELD = 6
_SHORTEST_MISSPELT = 5
_LEAST_LIKENESS = 0.85
_MOST_LETTERS_OFF = 2


def phrases(question: str, words: Sequence[Word]) -> Iterator[tuple[str, range]]:
    """Each run of words, by their places, with the key of the name that it would be."""
    keys = [name_key(question[word.start : word.end]) for word in words]
    for first in range(len(words)):
        for last in range(first, min(first + _MOST_WORDS, len(words))):
            if keys[first] and keys[last]:
                yield "".join(keys[first : last + 1]), range(first, last + 1)


def loose_phrases(question: str, words: Sequence[Word]) -> Iterator[tuple[str, range]]:
    """Also with no possessive and no plural: "the customer's names" for customer_name."""
    for _, run in phrases(question, words):
        if len(run) <= _MOST_WORDS_OF_A_FIELD and "s" not in (words[run[0]].text, words[run[-1]].text):
            *start, last = (words[place].text for place in run if words[place].text != "s")
            forms = forms_of(last) if last.endswith("s") else [last]
            yield from ((name_key("".join([*start, form])), run) for form in forms)


def names_in(question: str, words: Sequence[Word], keys: Collection[str], strange: set[int]) -> list[range]:
    """The longest first. A slip or a shortened name must explain one of the `strange` words."""
    runs = list(phrases(question, words))
    exact = [run for key, run in runs if key in keys]
    named, strange = {key for key, _ in runs if key in keys}, strange.difference(*exact)
    misspelt: dict[str, tuple[float, int, int]] = {}
    for key, run in runs:
        if strange.intersection(run) and (
            near := nearest_key(key, [each for each in keys if each[:1] == key[:1]])
        ):
            misspelt[near[1]] = max(misspelt.get(near[1], (0, 0, 0)), (near[0], run.start, run.stop))
    found = [*exact, *(range(*each[1:]) for key, each in sorted(misspelt.items()) if key not in named)]
    strange = strange.difference(*found)
    for _, run in runs:
        if strange.intersection(run) and keys_shortened_to(
            question[words[run[0]].start : words[run[-1]].end], keys
        ):
            found.append(run)
    return sorted(found, key=lambda run: words[run[0]].start - words[run[-1]].end)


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


def _is_swap(key: str, other: str) -> bool:
    return sorted(key) == sorted(other) and sum(map(str.__ne__, key, other)) == _MOST_LETTERS_OFF


def _digits(key: str) -> list[str]:
    return list(filter(str.isdigit, key))
