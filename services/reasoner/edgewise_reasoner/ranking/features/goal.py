"""Where the goal mentions each node. Steps tend to be named in the order in which they run."""

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats, logit, same, shares
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.sketch import Texts
from edgewise_reasoner.words import code


def goal_features(precedent: Precedent) -> Features:
    texts, memory = precedent.sketch.texts, precedent.memory
    # Which remembered goals have each word of this one. An empty goal is read as one unknown word.
    codes = np.array([code(word) for word in texts.goal or [""]])
    workflows, words = memory.goal_words[:, np.isin(memory.goal_words[1], codes)]
    used = np.zeros((len(memory.starts), len(codes)), np.float32)
    entries, columns = np.nonzero(same(words, codes))
    used[workflows[entries], columns] = precedent.visible[workflows[entries]]
    distinct = used[:, np.unique(codes, return_index=True)[1]]
    return _by_clause(texts) | _by_word(precedent, used) | _fed_from_outside(precedent, distinct)


def _by_clause(texts: Texts) -> Features:
    clauses = texts.clause_vectors if len(texts.clause_vectors) else texts.vectors[:1] * 0
    count, match = len(clauses), texts.vectors @ clauses.T
    where = shares(np.exp(25 * (match - match.max(1, keepdims=True)) + 10 * (match - match.max(0))))
    before = where @ np.triu(np.ones((count, count)), 1) @ where.T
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
    strength = (learnt + 0.3 * named) @ np.exp(-0.5 * ((at[:, None] - at) / 1.5) ** 2)
    where = shares((strength + 1e-3) ** 4)
    place = (where @ at).round(2)
    rank = (place[None] < place[:, None]).sum(1)
    pairs = {
        "word before": where @ (at[:, None] < at) @ where.T,
        "words apart": place[None] - place[:, None],
        "mentions apart": rank[None] - rank[:, None],
    }
    return Features(pairs, {"mention": rank / len(rank), "word match": strength.max(1)})


def _fed_from_outside(precedent: Precedent, used: Array) -> Features:
    """Some words, as in "I have a video", say that a node with such ports will have no edge into it."""
    memory = precedent.memory
    nodes = memory.per_workflow(precedent.same_ports).T
    roots = memory.per_workflow(precedent.same_ports * memory.roles[:, :1]).T
    usual = (roots.sum(1, keepdims=True) + 0.5) / (nodes.sum(1, keepdims=True) + 1)
    shift = logit((roots @ used + 6 * usual) / (nodes @ used + 6)) - logit(usual)
    return Features(nodes={"outside": shift.sum(1), "most outside": shift.max(1)})
