"""How well each candidate fits a question, judged by its own text and by its place in the graph."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import Float, LargeBinary, Text, any_, func, literal, true
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise_core.values.yielding import giving_way
from edgewise_graphrag.search.candidates import ITS_TEXT, facts_at
from edgewise_graphrag.search.scope import Scope
from edgewise_graphrag.sql import Record, pick
from edgewise_graphrag.tables import FactRow, TextRow
from edgewise_graphrag.vectors.encoder import Vectors, unit
from edgewise_graphrag.vectors.nearest import distance, packed, unpacked
from edgewise_graphrag.words import lexemes_of, word_shares
from edgewise_platform.slicing import in_slices

_TARGET_EMPHASIS = 1.5
_OWN_TEXT_ALONE = 0.8
"""An edge's own text may say what neither of its ends does: its condition, or its author's wording."""
_OPENING = 200


class Asked(NamedTuple):
    """The vectors of a question's `Clauses`."""

    whole: Vectors
    cause: Vectors
    effect: Vectors


class Worded(NamedTuple):
    opening: str = ""
    stems: Sequence[str] = ()
    vector: Vectors | None = None


@dataclass(frozen=True, slots=True)
class Fit:
    row: Record
    words: float
    """The share of the question's words."""
    own: float | None = None
    """The closeness of its own text. None if it has no vector yet."""
    in_context: float = 0
    closest: float = 0
    """That of whichever text comes closest: its own, or one of its nodes'."""
    texts: Sequence[Worded] = ()
    """Its own, then for an edge the heading and the text of its source and of its target."""
    roles: Sequence[str] = ()
    """Of an edge's source and target."""


async def fits_of(
    scope: Scope, rows: Sequence[Record], asked: Asked | None, stems: Sequence[str]
) -> list[Fit]:
    places = {
        (row.workflow_id, end) for row in rows if row.kind == "edge" for end in (row.source, row.target)
    }
    nodes = {(row.workflow_id, row.key): row for row in await facts_at(scope, "node", places)}
    digests = {digest for row in (*rows, *nodes.values()) for digest in (row.text_digest, row.heading_digest)}
    texts = await _texts(scope, digests - {None})
    workflow_ids = [row.workflow_id for row in rows if row.kind == "workflow"]
    contents = await _contents(scope, workflow_ids, asked.whole) if asked and workflow_ids else {}

    def parts_of(row: Record) -> tuple[list[Worded], list[str]]:
        ends = [end for key in (row.source, row.target) if (end := nodes.get((row.workflow_id, key)))]
        named = [row.text_digest, row.heading_digest]
        named += (digest for end in ends for digest in (end.heading_digest, end.text_digest))
        return [texts.get(digest, Worded()) for digest in named if digest], [end.role for end in ends]

    return await in_slices(
        lambda: _fits(scope, rows, list(map(parts_of, giving_way(rows))), asked, stems, contents)
    )


def _fits(
    scope: Scope,
    rows: Sequence[Record],
    parts: list[tuple[list[Worded], list[str]]],
    asked: Asked | None,
    stems: Sequence[str],
    contents: dict[str, tuple[float, float]],
) -> list[Fit]:
    shares = word_shares(
        stems, [{stem for text in its_texts for stem in text.stems} for its_texts, _ in parts]
    )
    fits, closeness = [], scope.parts.encoder.closeness
    for row, (its_texts, roles), words in giving_way(zip(rows, parts, shares, strict=True)):
        vectors = [text.vector for text in its_texts if text.vector is not None]
        if asked is None or len(vectors) < len(its_texts):
            fits.append(Fit(row, words))
            continue
        cosines = [float(vector @ asked.whole) for vector in vectors]
        if row.kind == "workflow":
            cosines += contents.get(row.workflow_id, ())
            in_context = sum(cosines) / len(cosines)
        elif roles[1:]:
            in_context = max(_between(vectors[1:3], vectors[3:], asked), _OWN_TEXT_ALONE * cosines[0])
        else:
            in_context = max(cosines)
        own, in_context, closest = map(closeness, (cosines[0], in_context, max(in_context, *cosines)))
        fits.append(Fit(row, words, own, in_context, closest, its_texts, roles))
    return fits


def _between(of_source: list[Vectors], of_target: list[Vectors], asked: Asked) -> float:
    source, target = (sum(vectors[1:], vectors[0]) / len(vectors) for vectors in (of_source, of_target))
    together = unit(np.asarray(source + _TARGET_EMPHASIS * target, np.float32)) @ asked.whole
    return float(0.5 * together + 0.18 * (source @ asked.cause) + 0.32 * (target @ asked.effect))


async def _texts(scope: Scope, digests: Collection[bytes]) -> dict[bytes, Worded]:
    columns = (TextRow.digest, TextRow.model, func.left(TextRow.text, _OPENING), lexemes_of(TextRow))
    query = pick(*columns, packed(TextRow)).where(
        col(TextRow.tenant_id) == scope.tenant_id,
        col(TextRow.digest) == any_(literal(list(digests), ARRAY(LargeBinary))),
    )
    return {
        digest: Worded(opening, stems, unpacked(vector) if model == scope.parts.encoder.name else None)
        for digest, model, opening, stems, vector in await scope.fetch(query)
    }


async def _contents(scope: Scope, workflow_ids: list[str], vector: Vectors) -> dict[str, tuple[float, float]]:
    """By workflow, two cosines: that of the mean of its nodes, and that of its nearest node."""
    asked = func.unnest(literal(workflow_ids, ARRAY(Text))).table_valued("workflow_id").render_derived()
    embedded = pick(col(TextRow.embedding), (1 - distance(TextRow, vector)).label("cosine")).where(
        ITS_TEXT, col(TextRow.model) == scope.parts.encoder.name
    )
    text = embedded.correlate(FactRow).offset(0).lateral()
    length = func.l2_norm(func.avg(text.c.embedding), type_=Float)
    nodes = (
        pick(
            (func.avg(text.c.cosine) / func.nullif(length, 0)).label("mean"),
            func.max(text.c.cosine).label("best"),
        )
        .select_from(FactRow)
        .join(text, true())
        .where(col(FactRow.tenant_id) == scope.tenant_id, col(FactRow.workflow_id) == asked.c.workflow_id)
        .where(col(FactRow.kind) == "node", col(FactRow.role) != "note", scope.is_current)
        .correlate(asked)
        .lateral()
    )
    rows = await scope.fetch(pick(asked.c.workflow_id, nodes).select_from(asked).join(nodes, true()))
    return {workflow_id: (mean, best) for workflow_id, mean, best in rows if mean is not None}
