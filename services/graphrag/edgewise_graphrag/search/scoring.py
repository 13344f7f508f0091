"""How well each candidate fits a question, judged by its own text and by its place in the graph."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import Float, LargeBinary, Text, any_, func, literal, true
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise_graphrag.search.candidates import ITS_TEXT, facts_at
from edgewise_graphrag.search.scope import Scope
from edgewise_graphrag.sql import Record, pick
from edgewise_graphrag.tables import FactRow, TextRow
from edgewise_graphrag.vectors.encoder import Vectors, unit
from edgewise_graphrag.vectors.nearest import distance, packed, unpacked
from edgewise_graphrag.words import lexemes_of, word_shares

# People ask about the steps that do something, and seldom about the ways there.
_AS_TARGET = {"decision": 0.8, "plumbing": 0.8}
_AS_SOURCE = {"helper": 0.65}
_TARGET_EMPHASIS = 1.5
_OWN_TEXT_ALONE = 0.8
"""An edge's own text may say what neither of its ends does: its condition, or its author's wording."""


class Asked(NamedTuple):
    """A question's vectors, in the order of `clauses.Clauses`."""

    whole: Vectors
    cause: Vectors
    effect: Vectors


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
    prominence: float = 1


class _Text(NamedTuple):
    vector: Vectors | None
    stems: list[str]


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

    def ends(row: Record) -> list[Record]:
        return [end for key in (row.source, row.target) if (end := nodes.get((row.workflow_id, key)))]

    def vectors(node: Record) -> list[Vectors]:
        both = (
            texts.get(digest, _Text(None, [])).vector for digest in (node.heading_digest, node.text_digest)
        )
        return [vector for vector in both if vector is not None]

    rows = [row for row in rows if row.text_digest in texts]  # unless the index is being rebuilt
    worded = [
        {stem for each in (row, *ends(row)) for stem in texts.get(each.text_digest, _Text(None, [])).stems}
        for row in rows
    ]
    fits, closeness = [], scope.parts.encoder.closeness
    for row, words in zip(rows, word_shares(stems, worded), strict=True):
        if asked is None or (vector := texts[row.text_digest].vector) is None:
            fits.append(Fit(row, words))
            continue
        own = cosine = float(vector @ asked.whole)
        others, prominence = [], 1.0
        if row.kind == "node":
            cosine = max(float(each @ asked.whole) for each in vectors(row))
        elif row.kind == "workflow" and row.workflow_id in contents:
            others = list(contents[row.workflow_id])
            cosine = (own + sum(others)) / 3
        elif len(pair := ends(row)) == 2 and all(map(vectors, pair)):  # noqa: PLR2004
            others = [float(each @ asked.whole) for end in pair for each in vectors(end)]
            cosine = max(_between(vectors(pair[0]), vectors(pair[1]), asked), _OWN_TEXT_ALONE * own)
            prominence = _AS_SOURCE.get(pair[0].role, 1) * _AS_TARGET.get(pair[1].role, 1)
        closest = closeness(max(own, cosine, *others))
        fits.append(Fit(row, words, closeness(own), closeness(cosine), closest, prominence))
    return fits


def _between(of_source: list[Vectors], of_target: list[Vectors], asked: Asked) -> float:
    source, target = (sum(vectors[1:], vectors[0]) / len(vectors) for vectors in (of_source, of_target))
    together = unit(np.asarray(source + _TARGET_EMPHASIS * target, np.float32)) @ asked.whole
    return float(0.44 * together + 0.17 * (source @ asked.cause) + 0.39 * (target @ asked.effect))


async def _texts(scope: Scope, digests: Collection[bytes]) -> dict[bytes, _Text]:
    query = pick(TextRow.digest, TextRow.model, packed(TextRow), lexemes_of(TextRow))
    wanted = col(TextRow.digest) == any_(literal(list(digests), ARRAY(LargeBinary)))
    return {
        digest: _Text(unpacked(vector) if model == scope.parts.encoder.name else None, stems)
        for digest, model, vector, stems in await scope.fetch(
            query.where(col(TextRow.tenant_id) == scope.tenant_id, wanted)
        )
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
