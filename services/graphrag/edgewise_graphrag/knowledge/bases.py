import secrets
from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import func
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select
from sqlmodel.sql.expression import Select

from edgewise.models.common import Page
from edgewise.models.knowledge import KnowledgeBase, KnowledgeBaseRequest
from edgewise_core.values.model import WorkflowId, is_workflow_id
from edgewise_graphrag.parts import Graphrag
from edgewise_graphrag.tables import DocumentRow, KnowledgeBaseRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, NotFound
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import router

routes = router("knowledge")

_BY_NAME: TypeAdapter[str] = TypeAdapter(WorkflowId)


async def existing_base(
    session: Session, caller: Caller, base_id: str, *, lock: bool = False
) -> KnowledgeBaseRow:
    key = caller.tenant_id, base_id
    if is_workflow_id(base_id) and (
        row := await session.get(KnowledgeBaseRow, key, with_for_update=lock or None)
    ):
        return row
    message = f"There is no knowledge base {base_id[:80]!r}. GET /knowledge-bases lists them."
    raise NotFound("knowledge_base_not_found", message)


def _with_counts(caller: Caller) -> Select[KnowledgeBaseRow, int]:
    documents = select(func.count()).where(
        DocumentRow.tenant_id == caller.tenant_id, DocumentRow.knowledge_base_id == KnowledgeBaseRow.id
    )
    bases = select(KnowledgeBaseRow, documents.scalar_subquery())
    return bases.where(KnowledgeBaseRow.tenant_id == caller.tenant_id)


def _reply(row: KnowledgeBaseRow, document_count: int) -> KnowledgeBase:
    return KnowledgeBase(**row.model_dump(), document_count=document_count)


@routes.post("/knowledge-bases", status_code=201)
async def create_knowledge_base(
    caller: Editor, attempt: Idempotent, body: KnowledgeBaseRequest, graphrag: Graphrag
) -> KnowledgeBase:
    row = KnowledgeBaseRow(
        tenant_id=caller.tenant_id,
        id=body.id or f"kb_{secrets.token_hex(8)}",
        name=body.name,
        description=body.description,
        chunk_size=body.chunk_size,
        chunk_overlap=body.chunk_size // 8 if body.chunk_overlap is None else body.chunk_overlap,
        created_at=datetime.now(UTC),
        created_by=caller.user,
    )
    async with graphrag.database.transaction() as transaction:
        if attempt:
            await attempt.record(transaction, _reply(row, 0))
        new = insert(KnowledgeBaseRow).values(row.model_dump()).on_conflict_do_nothing()
        if not (await transaction.exec(new)).rowcount:
            raise Conflict("knowledge_base_exists", f"There is already a knowledge base {row.id}.")
    return _reply(row, 0)


@routes.get("/knowledge-bases")
async def list_knowledge_bases(caller: Viewer, paging: Paging, graphrag: Graphrag) -> Page[KnowledgeBase]:
    query = _with_counts(caller).order_by(col(KnowledgeBaseRow.id)).limit(paging.rows_to_fetch)
    if after := paging.after(_BY_NAME):
        query = query.where(KnowledgeBaseRow.id > after)
    async with graphrag.database.session() as session:
        return paging.page([_reply(*row) for row in await session.exec(query)], lambda base: base.id)


@routes.get("/knowledge-bases/{knowledge_base_id}")
async def get_knowledge_base(caller: Viewer, knowledge_base_id: str, graphrag: Graphrag) -> KnowledgeBase:
    async with graphrag.database.session() as session:
        row = await existing_base(session, caller, knowledge_base_id)
        counted = (await session.exec(_with_counts(caller).where(KnowledgeBaseRow.id == row.id))).first()
    return _reply(row, counted[1] if counted else 0)


@routes.delete("/knowledge-bases/{knowledge_base_id}", status_code=204)
async def delete_knowledge_base(caller: Editor, knowledge_base_id: str, graphrag: Graphrag) -> None:
    """With all of its documents, for good."""
    async with graphrag.database.transaction() as transaction:
        await transaction.delete(await existing_base(transaction, caller, knowledge_base_id, lock=True))
