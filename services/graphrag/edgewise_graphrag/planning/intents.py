"""Tells what kind of question a sequence of word classes is: a linear model, trained on `examples.yaml`."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise, product

import numpy as np
import yaml
from numpy.typing import NDArray

from edgewise_graphrag.planning.lexicon import AUTHOR, CONTENT, NAME, TIME, VERSION, symbol_of

_EPOCHS = 5
_LEARNING_RATE = 0.25
_MOST_PER_EXAMPLE = 24
_TOPICAL = frozenset(
    {"gives", "takes", "goes", "runs", "data", "node", "edge", "path", "ask", "walk", "reach"}
)
"""Classes that people have endless words for."""

Symbols = tuple[str, ...]


class IntentModel:
    def __init__(self, examples: list[tuple[str, Symbols]]) -> None:
        self.labels = list(dict.fromkeys(label for label, _ in examples))
        self._pairs: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._index: dict[str, int] = {}
        rows = []
        for label, symbols in examples:
            self._pairs[label].update(_pairs(symbols))
            features = [self._index.setdefault(name, len(self._index)) for name in _features(symbols)]
            rows.append((np.array(features), self.labels.index(label)))
        self._weights = np.zeros((len(self._index), len(self.labels)), np.float32)
        shuffler = random.Random(0)  # noqa: S311 - every process must train the same model
        for epoch in range(_EPOCHS):
            shuffler.shuffle(rows)
            for row, answer in rows:
                error = _softmax(self._weights[row].sum(0))
                error[answer] -= 1
                self._weights[row] -= _LEARNING_RATE / 2**epoch * error

    def chances(self, symbols: Symbols) -> dict[str, float]:
        known = [self._index[name] for name in _features(symbols) if name in self._index]
        return dict(zip(self.labels, _softmax(self._weights[known].sum(0)).tolist(), strict=True))

    def familiarity(self, label: str, symbols: Symbols) -> float:
        """The share of its neighbouring words that this kind of question is known to have."""
        pairs = _pairs(symbols)
        return sum(pair in self._pairs[label] for pair in pairs) / len(pairs)


@cache
def trained() -> IntentModel:
    """Takes about a second."""
    return IntentModel(list(_examples()))


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    raised: NDArray[np.float32] = np.exp(scores - scores.max())
    return raised / np.float32(raised.sum())


def _pairs(symbols: Symbols) -> list[tuple[str, str]]:
    return list(pairwise(("^", *symbols, "$")))


def _features(symbols: Symbols) -> list[str]:
    """Word order matters most around the names: "what feeds X" is the opposite of "what does X feed"."""
    padded = ("^", *symbols, "$")
    found = [*symbols, *map(" ".join, pairwise(padded))]
    found += map(" ".join, zip(padded, padded[1:], padded[2:], strict=False))
    slots = (NAME,) if NAME in symbols else (CONTENT,)
    count, passed = sum(symbol in slots for symbol in symbols), 0
    voice = "by" if "by" in symbols else ""
    for symbol in symbols:
        passed += symbol in slots
        found.append(f"{symbol}@{passed}/{count}{voice}")
    found.append(f"{symbols.count(NAME)} names, {symbols.count(CONTENT)} others")
    return list(dict.fromkeys(found))


def _examples() -> Iterator[tuple[str, Symbols]]:
    listed = yaml.safe_load(files(__package__).joinpath("examples.yaml").read_bytes())
    for label, patterns in listed.items():
        for pattern in patterns:
            chooser = random.Random(pattern)  # noqa: S311 - so that a new example leaves the others as they are
            parts = [part.split("|") for part in re.split(r"[()]", pattern)]
            spelt = list(product(*parts))
            most = _MOST_PER_EXAMPLE * (3 if label == "search" else 1)
            for words in chooser.sample(spelt, most) if len(spelt) > most else spelt:
                symbols = _symbols(" ".join(words).split())
                yield from ((label, each) for each in dict.fromkeys(_variants(label, symbols, chooser)))


def _symbols(words: Sequence[str]) -> Symbols:
    marks = (NAME, CONTENT, VERSION, TIME, AUTHOR)
    return tuple(filter(None, (word if word in marks else symbol_of(word) for word in words)))


def _variants(label: str, symbols: Symbols, chooser: random.Random) -> Iterator[Symbols]:
    """As the question might also come: with a description for a name, an unknown word, or more words."""

    def with_one(replaced: frozenset[str], by: Symbols) -> Symbols:
        places = [place for place, symbol in enumerate(symbols) if symbol in replaced]
        place = chooser.choice(places) if places else None
        return symbols if place is None else (*symbols[:place], *by, *symbols[place + 1 :])

    yield symbols
    if label == "search":
        yield with_one(frozenset({CONTENT}), chooser.choice([(NAME,), (NAME, CONTENT), (CONTENT, NAME)]))
        return
    if NAME in symbols:
        yield with_one(
            frozenset({NAME}), chooser.choice([(CONTENT,), (CONTENT,), (CONTENT, "node"), (NAME, "node")])
        )
    if symbols.count(NAME) > 1:
        yield tuple(CONTENT if symbol == NAME else symbol for symbol in symbols)
    if chooser.random() < 1 / 2:
        yield with_one(_TOPICAL, (CONTENT,))
    else:
        before, after = chooser.choice(_TRIMMINGS)
        yield (*before, *symbols, *after)


_TRIMMINGS: list[tuple[Symbols, Symbols]] = [
    (("ask", "we"), ()),
    (("do", "we", "ask", "we"), ()),
    (("we", "ask", "to", "ask"), ()),
    ((), ("in", "that", "workflow")),
    ((), (VERSION,)),
    ((), (TIME,)),
]
