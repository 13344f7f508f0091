"""A closer look at the best candidates: word by word, and at where each edge lies in its graph."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
from sqlmodel import col

from edgewise_graphrag.search.clauses import clauses_of, is_a_question, states_a_condition
from edgewise_graphrag.search.scope import Ref, Scope
from edgewise_graphrag.search.scoring import Fit
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow
from edgewise_graphrag.words import WORD, in_words, telling_words

_LOOKED_AT = 30
_MOST_WORDS_ASKED = 30
_LEAST_EVIDENCE_AMONG_FEW = 0.34
_LEAST_EVIDENCE_AMONG_MANY = 0.42
_LEAST_EVIDENCE_WITHOUT_THE_NAME = 0.55
"""A question about Postgres is not answered by a spreadsheet, however alike the two are."""
_SAME_WORD = 0.8
_SHORTEST_TOPIC = 2
# People ask about the steps that do something, and seldom about the ways there.
_AS_SOURCE = {"helper": 0.7}
_AS_TARGET = {"decision": 0.85, "plumbing": 0.85}
_FROM_A_START, _TO_AN_END, _ON_A_CONDITION = 0.85, 1.15, 1.15
_WORD_SCALE = 0.75
"""Single words are closer to each other than sentences are."""


async def refined(scope: Scope, fits: list[Fit], names: Sequence[str], *, is_among_many: bool) -> list[Fit]:
    """If none is about what is asked, only those that are judged by words alone are left."""
    encoder, query = scope.parts.encoder, in_words(scope.question.query)
    by_words = [fit for fit in fits if fit.own is None]
    ranked = sorted(
        (fit for fit in fits if fit.own is not None), key=lambda fit: (-fit.in_context, Ref.to(fit.row))
    )
    best, clauses, topic = ranked[:_LOOKED_AT], clauses_of(query), _topic(scope.question.query, names)
    whole, effect = (telling_words(text)[:_MOST_WORDS_ASKED] for text in (clauses.whole, clauses.effect))
    of_topic = telling_words(topic)[:_MOST_WORDS_ASKED] if topic else whole
    held = [[telling_words(text.opening) for text in fit.texts] for fit in best]
    all_held = {word for texts in held for words in texts for word in words}
    if not (whole and all_held) or not (
        vectors := await encoder.encode_words({*whole, *effect, *of_topic, *all_held})
    ):
        return fits

    def covered(asked: Collection[str], by: Collection[str]) -> float:
        """How well each word is matched by the nearest, on average."""
        if not (asked and by):
            return 0
        cosines = np.array([vectors[word] for word in asked]) @ np.array([vectors[word] for word in by]).T
        return encoder.closeness(cosines.max(1).mean())

    closest = await _closest_to(scope, topic, ranked) if topic else max(fit.closest for fit in ranked)
    least = _LEAST_EVIDENCE_AMONG_MANY if is_among_many else _LEAST_EVIDENCE_AMONG_FEW
    if not is_among_many and any(
        covered([word], all_held) < _SAME_WORD for word in _proper_names(topic or query) if word in vectors
    ):
        least = _LEAST_EVIDENCE_WITHOUT_THE_NAME
    if (closest + covered(of_topic, all_held)) / 2 < least and all(fit.words < 1 for fit in fits):
        return by_words

    prominence = await _prominence(scope, [fit for fit in ranked if fit.roles[1:]], query)
    closer = {
        Ref.to(fit.row): _WORD_SCALE
        * (2 * covered(effect, texts[3]) + covered(whole, {*texts[0], *texts[2], *texts[4]}))
        / 3
        for fit, texts in zip(best, held, strict=True)
        if fit.roles[1:]
    }
    for_the_rest = min(closer.values(), default=0)
    return by_words + [
        replace(
            fit,
            in_context=prominence(fit)
            * (0.6 * fit.in_context + 0.4 * closer.get(Ref.to(fit.row), for_the_rest)),
        )
        if fit.roles[1:]
        else fit
        for fit in ranked
    ]


def _topic(query: str, names: Sequence[str]) -> str | None:
    """What a question asks beyond the nodes that it names: naming one does not make it answerable."""
    if not (names and is_a_question(query)):
        return None
    for name in names:
        query = query.replace(name, " ")
    topic = clauses_of(in_words(query)).whole
    return topic if len(telling_words(topic)) >= _SHORTEST_TOPIC else None


def _proper_names(text: str) -> list[str]:
    """Capitals say nothing in a text that is full of them."""
    words = WORD.findall(text)
    names = [word.lower() for word in words[1:] if word[0].isupper()]
    return names if len(names) * 2 < len(words) else []


async def _closest_to(scope: Scope, topic: str, fits: list[Fit]) -> float:
    encoded = await scope.parts.encoder.encode_question([topic], scope.warnings)
    if encoded is None:
        return 1
    cosines = (text.vector @ encoded[0] for fit in fits for text in fit.texts if text.vector is not None)
    return scope.parts.encoder.closeness(max(map(float, cosines)))


async def _prominence(scope: Scope, edges: list[Fit], query: str) -> Callable[[Fit], float]:
    ends = {end for fit in edges for end in (fit.row.source, fit.row.target)}
    near = pick(FactRow.workflow_id, FactRow.source, FactRow.target).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id).in_({fit.row.workflow_id for fit in edges}),
        col(FactRow.kind) == "edge",
        col(FactRow.source).in_(ends) | col(FactRow.target).in_(ends),
        scope.is_current,
    )
    links = await scope.fetch(near) if edges else []
    fed = {(workflow_id, target) for workflow_id, _, target in links}
    feeding = {(workflow_id, source) for workflow_id, source, _ in links}
    is_conditional = states_a_condition(query)

    def prominence(fit: Fit) -> float:
        row = fit.row
        factors = [
            _AS_SOURCE.get(fit.roles[0], 1),
            _AS_TARGET.get(fit.roles[1], 1),
            1 if (row.workflow_id, row.source) in fed else _FROM_A_START,
            1 if (row.workflow_id, row.target) in feeding else _TO_AN_END,
            _ON_A_CONDITION if is_conditional and row.relation_type == "conditional" else 1,
        ]
        return math.prod(factors) / _TO_AN_END

    return prominence
