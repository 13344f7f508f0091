"""Search by meaning and by words."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from edgewise_graphrag.search.candidates import CANDIDATES, candidates, distinct, facts_at
from edgewise_graphrag.search.clauses import clauses_of
from edgewise_graphrag.search.refining import refined
from edgewise_graphrag.search.scope import Hit, Ref, Scope
from edgewise_graphrag.search.scoring import Asked, Fit, fits_of
from edgewise_graphrag.words import in_words, lexemes

_WEAKEST_AMONG_FEW = 0.11
_WEAKEST_AMONG_MANY = 0.2
"""The more texts there are, the closer one of them comes to any question by chance."""
_ENOUGH_WORDS = 0.5
_WORDS_WEIGHT = 0.25
"""Of the way from a fact's closeness in meaning to 1, this much is gained by having every word."""
_HALF_LIFE = timedelta(days=30)


async def search(scope: Scope, kinds: Sequence[str], names: Sequence[str]) -> tuple[list[Hit], bool]:
    """The matches, best first, and whether they were matched by meaning.

    `names` are those of the nodes that the question names.
    """
    text, profile, asked = in_words(scope.question.query), scope.question.ranking_profile, None
    if profile != "keywords":
        asked = await encoded(scope, text)
    stems: list[str] = []
    if profile != "semantic" or asked is None:
        async with scope.parts.database.session() as session:
            stems = await lexemes(session, clauses_of(text).whole)
    vector = asked.whole if asked else None
    rows = await candidates(scope, kinds, vector, stems)
    if list(kinds) == ["workflow"] and len(rows) >= CANDIDATES and profile != "semantic":
        # What a workflow is for may show in just one of its nodes.
        nodes = await candidates(scope, ["node"], vector, stems)
        rows = distinct(
            [*rows, *await facts_at(scope, "workflow", {(node.workflow_id, "") for node in nodes})]
        )
    fits = await fits_of(scope, rows, asked, stems)
    is_among_many = len(rows) >= CANDIDATES and not scope.workflow_id
    if asked and profile != "semantic":
        fits = await refined(scope, fits, names, is_among_many=is_among_many)
    weakest = _WEAKEST_AMONG_MANY if is_among_many else _WEAKEST_AMONG_FEW
    hits = [hit for fit in fits if (hit := _hit(scope, fit, weakest))]
    if asked and is_among_many and not (hits or scope.question.exact):
        # The vector index can miss a text that is unlike all others, so only a scan may say "nothing".
        exactly = scope.question.model_copy(update={"exact": True})
        return await search(replace(scope, question=exactly), kinds, names)
    return sorted(hits, key=lambda hit: (-hit.score, hit.ref)), asked is not None


async def encoded(scope: Scope, text: str) -> Asked | None:
    clauses = clauses_of(text)
    texts = list(dict.fromkeys(clauses))
    vectors = await scope.parts.encoder.encode_question(texts, scope.warnings)
    return None if vectors is None else Asked(*(vectors[texts.index(clause)] for clause in clauses))


def _hit(scope: Scope, fit: Fit, weakest: float) -> Hit | None:
    profile, row = scope.question.ranking_profile, fit.row
    by_words = f"It has {fit.words:.0%} of the question's words."
    if fit.own is None:
        score, reason = fit.words, by_words
    elif profile == "semantic":
        score = fit.own if fit.own >= weakest else 0
        reason = f"Its description is close to the question in meaning ({fit.own:.2f})."
    else:
        if fit.closest < weakest and fit.words < _ENOUGH_WORDS:
            return None
        meaning = max(fit.in_context, fit.closest / 4)
        score = meaning + (1 - meaning) * _WORDS_WEIGHT * fit.words**2
        subject = {"edge": "It and its two ends are", "workflow": "It and its nodes are"}.get(
            row.kind, "It is"
        )
        reason = f"{subject} close to the question in meaning ({fit.in_context:.2f}). {by_words}"
    if not score:
        return None
    if profile == "confidence" and row.confidence is not None:
        score, reason = score * row.confidence, f"{reason} Its confidence is {row.confidence:.2f}."
    if profile == "recent":
        age = max(scope.moment - row.valid_from, timedelta())
        score, reason = score * (1 + 0.5 ** (age / _HALF_LIFE)) / 2, f"{reason} It is {age.days} days old."
    return Hit(Ref.to(row), reason, min(score, 1))
