"""Where the goal mentions each node. Steps tend to be named in the order in which they run."""

from collections import Counter

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats, logit, shares
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.memory import goal_keys
from edgewise_reasoner.ranking.sketch import Sketch, Texts
from edgewise_reasoner.words import code

_FILLER_LETTERS = 3
_NAMED = 0.5


def goal_features(precedent: Precedent) -> Features:
    sketch, texts = precedent.sketch, precedent.sketch.texts
    # An empty goal is read as one unknown word.
    words = np.array([code(word) for word in texts.goal or ["?"]])
    learnt = _learnt(precedent, words)
    labelled, described = _spelt(texts)
    known = _by_word("word", _blurred(learnt + 0.3 * labelled, 1.5))
    known |= _by_word("description", _blurred(described, 2))
    known |= _by_clause(texts, learnt + 0.2 * labelled + 0.3 * described)
    known |= _by_name(sketch, labelled)
    known.nodes["goal words"] = np.full(len(sketch), len(texts.goal))
    return known | _latest_mentions(sketch, known) | _fed_from_outside(precedent, np.unique(words))


def _learnt(precedent: Precedent, words: Array) -> Array:
    """How much each word has gone with each node's type before."""
    seen = precedent.counts("goal", goal_keys(words, precedent.sketch.types))[0].T
    together, with_type, with_word, goals = seen[:-1, :-1], seen[:-1, -1:], seen[-1, :-1], seen[-1, -1]
    usual = (with_type + 0.5) / (goals + 1)
    given_word = (together + 2 * usual) / (with_word + 2)
    return floats(
        np.maximum(given_word * np.log(given_word / usual), 0) * np.sqrt(together / (with_type + 1))
    )


def _spelt(texts: Texts) -> tuple[Array, Array]:
    """A word points at the few nodes that have it in their label, or in their description."""
    goal = texts.goal or [""]
    repeats = Counter(goal)
    telling = floats(
        [(len(word) > _FILLER_LETTERS or not word.isascii()) / repeats[word] ** 0.5 for word in goal]
    )
    in_label, in_description = (
        floats([[word in words for word in goal] for words in map(set, own)])
        for own in (texts.labels, texts.descriptions)
    )
    named = in_label + in_description / 2
    return (
        in_label / (np.maximum(in_label.sum(0), 1) * np.maximum(in_label.sum(1, keepdims=True), 1)),
        telling * named / np.maximum(named.sum(0), 1) ** 2,
    )


def _by_word(way: str, strength: Array) -> Features:
    where = _peaks(strength)
    place = (where @ np.arange(strength.shape[1])).round(2)
    rank = (place[None] < place[:, None]).sum(1)
    pairs = {
        f"{way} before": _before(where),
        f"{way}s apart": place[None] - place[:, None],
        f"mentions apart by {way}": rank[None] - rank[:, None],
    }
    return Features(pairs, {f"mention by {way}": rank / len(rank), f"{way} match": strength.max(1)})


def _by_name(sketch: Sketch, labelled: Array) -> Features:
    """A goal may list the steps by their labels."""
    is_named, place = labelled.sum(1) >= _NAMED, _blurred(labelled, 1).argmax(1)
    rank = np.where(is_named, (is_named & (place < place[:, None])).sum(1), np.nan)
    apart, share = rank[None] - rank[:, None], is_named.mean()
    pairs = {"names apart": apart, "named next": (apart == 1) * share, "named later": (apart > 1) * share}
    return Features(pairs, {"share named": np.full(len(sketch), share)})


def _by_clause(texts: Texts, strength: Array) -> Features:
    within = floats(np.eye(texts.clauses.max() + 1)[texts.clauses] if texts.goal else [[1]])
    count, match = within.shape[1], strength @ within / (within.sum(0) + 3) ** 0.3
    where = shares((match + 1e-3) ** 4 * ((match + 1e-3) / (match.max(0) + 1e-3)) ** 2)
    before = _before(where)
    pairs = {
        "clause before": before,
        "clause after": before.T,
        "next clause": where @ np.eye(count, k=1) @ where.T,
    }
    return Features(pairs, {"clause": where @ (np.arange(count) + 0.5) / count, "clause match": match.max(1)})


def _latest_mentions(sketch: Sketch, known: Features) -> Features:
    """A step most often takes the result of the last step before it that has a result of the right type."""
    others = 1 - np.eye(len(sketch))
    fits = (sketch.inputs.fit @ sketch.inputs.owners > 0) & sketch.allowed
    clause, word, description = (
        (1 + before - before.T) / 2 * others  # a tie counts as half
        for before in (known.pairs[f"{way} before"] for way in ("clause", "word", "description"))
    )

    def last(before: Array, rivals: Array) -> Array:
        return floats(before * np.exp(-2 * before @ (before * rivals)))

    agreed = (clause + word + description) / 3
    pairs = {
        "mentioned before": agreed,
        "last mention": last(agreed, others),
        "last fit": last(agreed, fits),
        "last fit by clause": last(clause, fits),
        "last fit by word": last(word, fits),
        "last fit by description": last(description, fits),
    }
    return Features(pairs)


def _blurred(by_word: Array, width: float) -> Array:
    at = np.arange(by_word.shape[1])
    return floats(by_word @ np.exp(-0.5 * ((at[:, None] - at) / width) ** 2))


def _peaks(strength: Array) -> Array:
    """For each node, the chance that each place in the goal is the one that speaks of it."""
    return shares((strength + 1e-3) ** 4)


def _before(where: Array) -> Array:
    """The chance that the row is mentioned before the column."""
    return floats((where.cumsum(1) - where) @ where.T)


def _fed_from_outside(precedent: Precedent, words: Array) -> Features:
    """Some words, as in "I have a video", say that an input of that type will have no edge into it."""
    slots = precedent.sketch.slots
    seen, unfed = precedent.counts("goal", goal_keys(words, slots.kinds + 1))[..., :-1]
    usual = (unfed[-1] + 0.5) / (seen[-1] + 1)
    shift = logit((unfed[:-1] + 6 * usual) / (seen[:-1] + 6)) - logit(usual)
    return Features({"outside": shift.sum(0)[slots.of_pair], "most outside": shift.max(0)[slots.of_pair]})
