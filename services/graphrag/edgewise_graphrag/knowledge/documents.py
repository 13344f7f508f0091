import asyncio
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query, Request
from sqlalchemy import insert
from sqlmodel import col, delete, select

from edgewise.models.common import Label, Page
from edgewise.models.knowledge import Document
from edgewise_core.nodes.data.files import Encoding
from edgewise_graphrag.knowledge.bases import existing_base
from edgewise_graphrag.knowledge.chunking import Chunk, chunks_of
from edgewise_graphrag.parts import Graphrag, Parts
from edgewise_graphrag.tables import ChunkRow, DocumentRow
from edgewise_platform.database import Session
from edgewise_platform.extraction.documents import ExtractionError
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Invalid, NotFound
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("knowledge")

_DOCUMENTS = "/knowledge-bases/{knowledge_base_id}/documents"
_EMBEDDING_WAIT_SECONDS = 20
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "Text, Markdown, HTML, CSV, PDF, DOCX or XLSX.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def _reply(row: DocumentRow, parts: Parts) -> Document:
    return Document(**row.model_dump(), is_embedded=row.embedded_by == parts.encoder.name)


@routes.post(_DOCUMENTS, status_code=201, openapi_extra=_FILE_BODY)
async def add_document(
    caller: Editor,
    attempt: Idempotent,
    knowledge_base_id: str,
    request: Request,
    graphrag: Graphrag,
    filename: Annotated[Label, Query(description="Its name, which also hints at its format")] = "document",
    encoding: Annotated[Encoding | None, Query(description="That of a text, such as windows-1250")] = None,
) -> Document:
    """It can be searched as soon as this returns. A long one goes on being embedded afterwards."""
    async with graphrag.database.session() as session:
        base = await existing_base(session, caller, knowledge_base_id)
    try:
        media_type = request.headers.get("content-type", "")
        found = await graphrag.extractor.extract(
            await request.body(), filename, media_type, encoding=encoding
        )
    except ExtractionError as error:
        raise Invalid(error.code, error.message) from None
    has_headings = found.format in ("markdown", "html", "docx", "xlsx")
    chunks = await asyncio.to_thread(
        chunks_of, found.text, base.chunk_size, base.chunk_overlap, has_headings=has_headings
    )
    if not chunks:
        raise Invalid("empty_document", f"{filename} has no text.")
    row = DocumentRow(
        tenant_id=caller.tenant_id,
        id=new_id(),
        knowledge_base_id=base.id,
        name=filename,
        format=found.format,
        characters=len(found.text),
        chunk_count=len(chunks),
        created_at=datetime.now(UTC),
        created_by=caller.user,
    )
    async with graphrag.database.transaction() as transaction:
        await existing_base(transaction, caller, base.id, lock=True)
        await _store(transaction, row, chunks)
        if attempt:
            await attempt.record(transaction, _reply(row, graphrag))
    await graphrag.encoder.wait_for_start()
    try:
        async with asyncio.timeout(_EMBEDDING_WAIT_SECONDS):
            if await graphrag.chunk_embedder.embed(row.tenant_id, row.id):
                row.embedded_by = graphrag.encoder.name
    except TimeoutError:
        graphrag.chunk_embedder.wake()
    return _reply(row, graphrag)


async def _store(transaction: Session, document: DocumentRow, chunks: list[Chunk]) -> None:
    await transaction.exec(insert(DocumentRow).values(document.model_dump()))
    owner = {
        "tenant_id": document.tenant_id,
        "knowledge_base_id": document.knowledge_base_id,
        "document_id": document.id,
    }
    rows = [
        owner | {"number": number, "text": f"{headings}\n{content}", "content_start": len(headings) + 1}
        for number, (headings, content) in enumerate(chunks)
    ]
    await transaction.exec(insert(ChunkRow), params=rows)


@routes.get(_DOCUMENTS)
async def list_documents(
    caller: Viewer, knowledge_base_id: str, paging: Paging, graphrag: Graphrag
) -> Page[Document]:
    query = select(DocumentRow).filter_by(tenant_id=caller.tenant_id, knowledge_base_id=knowledge_base_id)
    if after := paging.after(BY_ID):
        query = query.where(DocumentRow.id > after)
    async with graphrag.database.session() as session:
        await existing_base(session, caller, knowledge_base_id)
        rows = await session.exec(query.order_by(col(DocumentRow.id)).limit(paging.rows_to_fetch))
    return paging.page([_reply(row, graphrag) for row in rows], lambda document: document.id)


@routes.delete(_DOCUMENTS + "/{document_id}", status_code=204)
async def delete_document(
    caller: Editor, knowledge_base_id: str, document_id: UUID, graphrag: Graphrag
) -> None:
    """With its passages and their vectors, for good."""
    async with graphrag.database.session() as session:
        base = await existing_base(session, caller, knowledge_base_id)
        document = delete(DocumentRow).filter_by(
            tenant_id=base.tenant_id, knowledge_base_id=base.id, id=document_id
        )
        if not (await session.exec(document)).rowcount:
            raise NotFound("document_not_found", f"{base.id} has no document {document_id}.")
