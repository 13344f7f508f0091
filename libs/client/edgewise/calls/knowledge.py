from collections.abc import AsyncIterator
from uuid import UUID

from edgewise.models.common import Page
from edgewise.models.knowledge import Document, KnowledgeBase, Passages, SearchMode
from edgewise.transport import Transport, given, route

_BASES = "knowledge-bases"


class KnowledgeCalls(Transport):
    async def create_knowledge_base(
        self,
        name: str,
        *,
        knowledge_base_id: str | None = None,
        description: str | None = None,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
    ) -> KnowledgeBase:
        body = given(
            id=knowledge_base_id,
            name=name,
            description=description,
            chunk_size=chunk_size,
            chunk_overlap=chunk_overlap,
        )
        return await self.call(KnowledgeBase, "POST", route(_BASES), body)

    def list_knowledge_bases(self) -> AsyncIterator[KnowledgeBase]:
        return self.items(Page[KnowledgeBase], route(_BASES))

    async def delete_knowledge_base(self, knowledge_base_id: str) -> None:
        await self.send("DELETE", route(_BASES, knowledge_base_id))

    async def add_document(
        self, knowledge_base_id: str, filename: str, content: bytes, *, encoding: str | None = None
    ) -> Document:
        path = route(_BASES, knowledge_base_id, "documents")
        return await self.call(
            Document, "POST", path, content, params=given(filename=filename, encoding=encoding)
        )

    def list_documents(self, knowledge_base_id: str) -> AsyncIterator[Document]:
        return self.items(Page[Document], route(_BASES, knowledge_base_id, "documents"))

    async def delete_document(self, knowledge_base_id: str, document_id: UUID | str) -> None:
        await self.send("DELETE", route(_BASES, knowledge_base_id, "documents", document_id))

    async def search_knowledge_base(
        self,
        knowledge_base_id: str,
        query: str,
        *,
        top_k: int = 5,
        mode: SearchMode = "hybrid",
        threshold: float = 0,
    ) -> Passages:
        body = {"query": query, "top_k": top_k, "mode": mode, "threshold": threshold}
        return await self.call(Passages, "POST", route(_BASES, knowledge_base_id, "search"), body)
