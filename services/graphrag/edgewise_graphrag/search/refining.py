"""A closer look at the best candidates: word by word, and at where each edge lies in its graph."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Text, any_, func, literal
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise_core.nodes.decision_table import DECISION_TABLE
from edgewise_graphrag.search.clauses import clauses_of, is_a_question, states_a_condition
from edgewise_graphrag.search.scope import Ref, Scope
from edgewise_graphrag.search.scoring import Fit
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow
from edgewise_graphrag.vectors.encoder import Encoder, Vectors
from edgewise_graphrag.words import WORD, in_words, name_key, telling_words

_LOOKED_AT = 30
_MOST_WORDS_ASKED = 30
_LEAST_EVIDENCE_AMONG_FEW = 0.34
_LEAST_EVIDENCE_AMONG_MANY = 0.42
_MOST_WORDS_OF_A_SHORT_QUESTION = 3
"""A short question is as easily matched by chance as one that is put to many texts."""
_LEAST_EVIDENCE_WITHOUT_THE_NAME = 0.55
"""A question about Postgres is not answered by a spreadsheet, however alike the two are."""
_WORDS_OF_A_TABLE = 0.5
_SAME_WORD = 0.8
_SHORTEST_TOPIC = 2
# People ask about the steps that do something, and seldom about the ways there.
_AS_SOURCE = {"helper": 0.7}
_AS_TARGET = {"decision": 0.85, "plumbing": 0.85}
_FROM_A_START, _TO_AN_END, _ON_A_CONDITION = 0.85, 1.15, 1.15
_IN_CONTEXT, _BY_WORD = 0.6, 0.3


class _Words(NamedTuple):
    encoder: Encoder
    vectors: dict[str, Vectors]

    def covered(self, asked: Collection[str], by: Collection[str]) -> float:
        """How well each word is matched by the nearest, on average."""
        if not (asked and by):
            return 0
        rows, columns = (np.array([self.vectors[word] for word in words]) for words in (asked, by))
        return self.encoder.closeness((rows @ columns.T).max(1).mean())


async def refined(scope: Scope, fits: list[Fit], names: Sequence[str], *, is_among_many: bool) -> list[Fit]:
    """If none is about what is asked, only those that are judged by words alone are left."""
    query = in_words(scope.question.query)
    by_words = [fit for fit in fits if fit.own is None]
    ranked = sorted(
        (fit for fit in fits if fit.own is not None), key=lambda fit: (-fit.in_context, Ref.to(fit.row))
    )
    edges, closest = [fit for fit in ranked if fit.roles[1:]], max((fit.closest for fit in ranked), default=0)
    if is_among_many and not edges and closest >= _LEAST_EVIDENCE_AMONG_MANY:
        return fits

    clauses, topic = clauses_of(query), _topic(scope.question.query, names)
    whole, effect, about = (
        telling_words(text)[:_MOST_WORDS_ASKED]
        for text in (clauses.whole, clauses.effect, topic or clauses.whole)
    )
    held = {
        Ref.to(fit.row): [telling_words(text.opening) for text in fit.texts] for fit in ranked[:_LOOKED_AT]
    }
    all_held = {word for texts in held.values() for text in texts for word in text}
    if not (whole and all_held):
        return fits
    if (vectors := await scope.parts.encoder.encode_words({*whole, *effect, *about, *all_held})) is None:
        return fits
    words = _Words(scope.parts.encoder, vectors)

    is_short = is_a_question(query) and len(whole) <= _MOST_WORDS_OF_A_SHORT_QUESTION
    least = _LEAST_EVIDENCE_AMONG_MANY if is_among_many or is_short else _LEAST_EVIDENCE_AMONG_FEW
    proper_names = () if is_among_many else vectors.keys() & _proper_names(topic or query)
    if any(words.covered([name], all_held) < _SAME_WORD for name in proper_names):
        least = _LEAST_EVIDENCE_WITHOUT_THE_NAME
    if topic:
        closest = await _closest_to(scope, topic, ranked)
    if (closest + words.covered(about, all_held)) / 2 < least and all(fit.words < 1 for fit in fits):
        return [*by_words, *filter(_is_a_table_with_the_words, ranked)]

    def by_word(
        own: list[str], _: list[str], source: list[str], heading: list[str], target: list[str]
    ) -> float:
        """What is done is matched against the target's heading, and everything against all of the edge."""
        return (2 * words.covered(effect, heading) + words.covered(whole, {*own, *source, *target})) / 3

    closer = {ref: by_word(*held[ref]) for fit in edges if (ref := Ref.to(fit.row)) in held}
    for_the_rest, prominence = min(closer.values(), default=0), await _prominence(scope, edges, query)

    def rescored(edge: Fit) -> Fit:
        fit = _IN_CONTEXT * edge.in_context + _BY_WORD * closer.get(Ref.to(edge.row), for_the_rest)
        return replace(edge, in_context=prominence(edge) * fit)

    return [*by_words, *(rescored(fit) if fit.roles[1:] else fit for fit in ranked)]


def _is_a_table_with_the_words(fit: Fit) -> bool:
    """Most of its cells lie beyond the opening that is compared word by word."""
    return bool(fit.row.type_key == name_key(DECISION_TABLE.title)) and fit.words >= _WORDS_OF_A_TABLE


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
    ends = pick(FactRow.workflow_id, func.array_agg(FactRow.source), func.array_agg(FactRow.target)).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id) == any_(literal(list({fit.row.workflow_id for fit in edges}), ARRAY(Text))),
        col(FactRow.kind) == "edge",
        scope.is_current,
    )
    workflows = await scope.fetch(ends.group_by(FactRow.workflow_id)) if edges else []
    feeding = {workflow_id: set(sources) for workflow_id, sources, _ in workflows}
    fed = {workflow_id: set(targets) for workflow_id, _, targets in workflows}
    is_conditional = states_a_condition(query)

    def prominence(fit: Fit) -> float:
        row = fit.row
        factors = [
            _AS_SOURCE.get(fit.roles[0], 1),
            _AS_TARGET.get(fit.roles[1], 1),
            1 if row.source in fed.get(row.workflow_id, ()) else _FROM_A_START,
            1 if row.target in feeding.get(row.workflow_id, ()) else _TO_AN_END,
            _ON_A_CONDITION if is_conditional and row.relation_type == "conditional" else 1,
        ]
        return math.prod(factors) / _TO_AN_END

    return prominence
