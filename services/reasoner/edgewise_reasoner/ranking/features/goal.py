"""Where the goal mentions each node. Steps tend to be named in the order in which they run."""

from collections import Counter

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats, logit, same, shares
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.sketch import Sketch, Texts
from edgewise_reasoner.words import code

_FILLER_LETTERS = 3


def goal_features(precedent: Precedent) -> Features:
    texts, memory = precedent.sketch.texts, precedent.memory
    # Which remembered goals have each word of this one. An empty goal is read as one unknown word.
    codes = np.array([code(word) for word in texts.goal or [""]])
    workflows, words = memory.goal_words[:, np.isin(memory.goal_words[1], codes)]
    used = np.zeros((len(memory.starts), len(codes)), np.float32)
    entries, columns = np.nonzero(same(words, codes))
    used[workflows[entries], columns] = precedent.visible[workflows[entries]]
    distinct = used[:, np.unique(codes, return_index=True)[1]]
    known = _by_clause(texts) | _by_word(precedent, used) | _by_description(texts)
    return known | _latest_mentions(precedent.sketch, known) | _fed_from_outside(precedent, distinct)


def _by_clause(texts: Texts) -> Features:
    clauses = texts.clause_vectors if len(texts.clause_vectors) else texts.vectors[:1] * 0
    count, match = len(clauses), texts.vectors @ clauses.T
    where = shares(np.exp(25 * (match - match.max(1, keepdims=True)) + 10 * (match - match.max(0))))
    before = _before(where)
    pairs = {
        "clause before": before,
        "clause after": before.T,
        "next clause": where @ np.eye(count, k=1) @ where.T,
    }
    return Features(pairs, {"clause": where @ (np.arange(count) + 0.5) / count, "clause match": match.max(1)})


def _by_word(precedent: Precedent, used: Array) -> Features:
    """A word points at a node that has it in its label, or whose type has gone with it before."""
    texts = precedent.sketch.texts
    had = floats(precedent.memory.per_workflow(precedent.same_type) > 0).T
    together, workflows = had @ used, had.sum(1, keepdims=True)
    usual = (workflows + 0.5) / (precedent.visible.sum() + 1)
    given_word = (together + 2 * usual) / (used.sum(0) + 2)
    learnt = np.maximum(given_word * np.log(given_word / usual), 0) * np.sqrt(together / (workflows + 1))
    named = floats([[word in label for word in texts.goal or [""]] for label in map(set, texts.labels)])
    named /= np.maximum(named.sum(0), 1) * np.maximum(named.sum(1, keepdims=True), 1)

    at = np.arange(used.shape[1])
    strength = _blurred(learnt + 0.3 * named, 1.5)
    where = _peaks(strength)
    place = (where @ at).round(2)
    rank = (place[None] < place[:, None]).sum(1)
    pairs = {
        "word before": _before(where),
        "words apart": place[None] - place[:, None],
        "mentions apart": rank[None] - rank[:, None],
    }
    return Features(pairs, {"mention": rank / len(rank), "word match": strength.max(1)})


def _by_description(texts: Texts) -> Features:
    """A word points at the few nodes that have it in their label or description. It needs no history."""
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
    strength = _blurred(telling * named / np.maximum(named.sum(0), 1) ** 2, 2)
    return Features({"description before": _before(_peaks(strength))})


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


def _fed_from_outside(precedent: Precedent, used: Array) -> Features:
    """Some words, as in "I have a video", say that a node with such ports will have no edge into it."""
    memory = precedent.memory
    nodes = memory.per_workflow(precedent.same_ports).T
    roots = memory.per_workflow(precedent.same_ports * memory.roles[:, :1]).T
    usual = (roots.sum(1, keepdims=True) + 0.5) / (nodes.sum(1, keepdims=True) + 1)
    shift = logit((roots @ used + 6 * usual) / (nodes @ used + 6)) - logit(usual)
    return Features(nodes={"outside": shift.sum(1), "most outside": shift.max(1)})
