"""Finds the passages of a knowledge base that fit a question."""

from collections.abc import Sequence

from sqlalchemy import Text, case, cast, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col, select

from edgewise.models.common import Notice
from edgewise.models.knowledge import KnowledgeQuery, Passage, Passages
from edgewise_graphrag.knowledge.bases import existing_base
from edgewise_graphrag.knowledge.unspaced import IS_UNSPACED, pairs_in, pieces_held, spaced_words
from edgewise_graphrag.parts import Graphrag, Parts
from edgewise_graphrag.sql import Query, Record, fetch, pick
from edgewise_graphrag.tables import ChunkRow, DocumentRow, KnowledgeBaseRow
from edgewise_graphrag.vectors.encoder import Vectors
from edgewise_graphrag.vectors.nearest import are_few, by_index, distance, packed, unpacked
from edgewise_graphrag.words import has_words, lexemes, lexemes_of, shared_words, word_shares
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("knowledge")

_CANDIDATES = 100
_WEAKEST_MEANING = 0.1
_WORDS_WEIGHT = 0.4
"""Of the way from a passage's closeness in meaning to 1, this much is gained by having every word."""


@routes.post("/knowledge-bases/{knowledge_base_id}/search")
async def search_knowledge_base(
    caller: Viewer, knowledge_base_id: str, body: KnowledgeQuery, graphrag: Graphrag
) -> Passages:
    warnings: list[Notice] = []
    async with graphrag.database.session() as session:
        base = await existing_base(session, caller, knowledge_base_id)
        stems, pairs = await lexemes(session, spaced_words(body.query)), pairs_in(body.query)
    vector = None
    if body.mode != "fulltext":
        await graphrag.encoder.wait_for_start()
        encoded = await graphrag.encoder.encode_question([body.query], warnings)
        vector = None if encoded is None else encoded[0]
    if body.mode == "vector" and vector is not None:
        stems, pairs = [], []

    rows = await _candidates(graphrag, base, vector, stems, pairs)
    held = [[*row.stems, *row.pieces] for row in rows]
    passages = []
    for row, share in zip(rows, word_shares([*stems, *pairs], held), strict=True):
        score = share
        if vector is not None and row.model == graphrag.encoder.name:
            meaning = graphrag.encoder.closeness(unpacked(row.vector) @ vector)
            score = (
                meaning + (1 - meaning) * _WORDS_WEIGHT * share**2
                if share or meaning >= _WEAKEST_MEANING
                else 0
            )
        if score and (score := round(min(score, 1), 4)) >= body.threshold:
            passages.append(Passage(**row._asdict(), score=score, knowledge_base_id=base.id))
    passages.sort(key=lambda passage: (-passage.score, passage.document_id, passage.chunk_index))
    return Passages(results=passages[: body.top_k], warnings=warnings)


async def _candidates(
    parts: Parts, base: KnowledgeBaseRow, vector: Vectors | None, stems: list[str], pairs: list[str]
) -> list[Record]:
    name = select(DocumentRow.name).where(
        DocumentRow.tenant_id == ChunkRow.tenant_id, DocumentRow.id == ChunkRow.document_id
    )
    # A part number, say, may have no spaces around it either.
    pieces = pieces_held([*pairs, *stems[:_CANDIDATES]])
    chunks = pick(
        ChunkRow.document_id,
        col(ChunkRow.number).label("chunk_index"),
        name.scalar_subquery().label("document_name"),
        func.substr(ChunkRow.text, ChunkRow.content_start + 1).label("content"),
        ChunkRow.model,
        packed(ChunkRow).label("vector"),
        lexemes_of(ChunkRow).label("stems"),
        case((IS_UNSPACED, pieces), else_=cast([], ARRAY(Text))).label("pieces"),
    ).where(col(ChunkRow.tenant_id) == base.tenant_id, col(ChunkRow.knowledge_base_id) == base.id)
    in_order = col(ChunkRow.document_id), col(ChunkRow.number)
    found: list[Record] = []

    async def first(query: Query) -> Sequence[Record]:
        return await fetch(parts.database, query.order_by(*in_order).limit(_CANDIDATES))

    if vector is not None:
        embedded = chunks.where(col(ChunkRow.model) == parts.encoder.name)
        async with parts.database.session() as session:
            is_small = await are_few(session, ChunkRow, embedded, _CANDIDATES)
        near = None if is_small else await by_index(parts.database, ChunkRow, embedded, vector, _CANDIDATES)
        found += near or await first(embedded.order_by(distance(ChunkRow, vector)))
    by_words: Sequence[Record] = ()
    if stems:
        worded = chunks.where(has_words(ChunkRow, stems, every=False))
        found += (by_words := await first(worded.order_by(shared_words(ChunkRow, stems).desc())))
    if pairs or (stems and not by_words):  # no index serves this, so a spaced question seldom pays for it
        count = func.cardinality(pieces)
        found += await first(chunks.where(IS_UNSPACED, count > 0).order_by(count.desc()))
    return list({(row.document_id, row.chunk_index): row for row in found}.values())
